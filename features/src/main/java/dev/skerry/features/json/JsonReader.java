package dev.skerry.features.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetEncoder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;

/** Turns what a client sent into canonical text, in memory proportional to that text. */
public final class JsonReader implements AutoCloseable {
  public static final int MAX_DEPTH = 127;

  private static final int SHORT_TEXT = 48;
  private static final int MAX_NUMBER_LENGTH = 1000;
  private static final int MAX_UNSORTED_MEMBERS = 1_000_000;
  private static final Pattern HUGE_EXPONENT = Pattern.compile("[eE][+-]?0*[1-9]\\d{9}");
  private static final int DECODED_AT_ONCE_BYTES = 64 << 10;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .recyclerPool(JsonRecyclerPools.threadLocalPool())
          .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxNumberLength(MAX_NUMBER_LENGTH)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNameLength(1 << 20)
                  .build())
          .build();

  /** Where a member's text lies, counted from the first member. */
  private record Member(Bytes name, int from, int until) {
    static final Comparator<Member> BY_NAME = Comparator.comparing(Member::name);
  }

  private final JsonParser parser;
  private final CharsetEncoder utf8 = UTF_8.newEncoder();
  private final JsonBuilder out;

  private JsonReader(byte[] input) throws CharacterCodingException {
    out = new JsonBuilder(input.length + 1);
    // Jackson's own decoding guesses the charset and lets some invalid UTF-8 through.
    if (input.length <= DECODED_AT_ONCE_BYTES) {
      var text = UTF_8.newDecoder().decode(ByteBuffer.wrap(input));
      parser = JSON.createParser(ObjectReadContext.empty(), text.array(), 0, text.limit());
    } else {
      parser =
          JSON.createParser(
              ObjectReadContext.empty(),
              new InputStreamReader(new ByteArrayInputStream(input), UTF_8.newDecoder()));
    }
  }

  /**
   * Hands over the wanted members of one object, in the order sent, and skips the others.
   *
   * @throws Failure with {@code MALFORMED}, and a message that repeats none of the input
   */
  public static void readObject(
      byte[] input, Predicate<String> wanted, BiConsumer<String, JsonText> member) {
    try (var reader = new JsonReader(input)) {
      reader.members(wanted, member);
    } catch (CharacterCodingException | JacksonIOException e) {
      throw malformed("the text is not valid UTF-8, or holds half of a surrogate pair");
    } catch (StreamConstraintsException e) {
      throw malformed(
          "JSON may be %d levels deep, with numbers of %d digits and names of 1 MiB"
              .formatted(MAX_DEPTH, MAX_NUMBER_LENGTH));
    } catch (JacksonException e) {
      throw malformed(
          "the text is not JSON"
              + (e.getLocation() == null ? "" : " at " + e.getLocation().offsetDescription()));
    }
  }

  /** One whole object. */
  public static JsonText readObject(byte[] input) {
    var members = new TreeMap<Bytes, JsonText>();
    readObject(input, _ -> true, (name, value) -> members.put(Bytes.utf8(name), value));
    var object = new JsonBuilder(input.length).open('{');
    members.forEach((name, value) -> object.name(name).value(value));
    return object.build();
  }

  private void members(Predicate<String> wanted, BiConsumer<String, JsonText> member)
      throws CharacterCodingException {
    if (parser.nextToken() != JsonToken.START_OBJECT) {
      throw malformed("expected a JSON object");
    }
    for (String name; (name = parser.nextName()) != null; ) {
      parser.nextToken();
      if (wanted.test(name)) {
        int start = out.length();
        out.truncate(start); // No comma before it.
        value();
        member.accept(name, new JsonText(out.written().slice(start, out.length())));
      } else {
        parser.skipChildren();
      }
    }
    if (parser.nextToken() != null) {
      throw malformed("only white space may follow the object");
    }
  }

  private void value() throws CharacterCodingException {
    switch (parser.currentToken()) {
      case START_OBJECT -> object();
      case START_ARRAY -> {
        out.open('[');
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          value();
        }
        out.close(']');
      }
      case VALUE_STRING -> out.string(currentText());
      default -> {
        var spelling = parser.getString();
        if (spelling.length() > 11 && HUGE_EXPONENT.matcher(spelling).find()) {
          throw malformed("an exponent may have 9 digits");
        }
        out.value(JsonText.literal(spelling));
      }
    }
  }

  private void object() throws CharacterCodingException {
    int start = out.open('{').length();
    var members = new ArrayList<Member>();
    boolean sorted = true;
    Bytes previous = null;
    while (parser.nextToken() != JsonToken.END_OBJECT) {
      var name = currentText();
      sorted &= previous == null || previous.compareTo(name) < 0;
      int from = out.length() - start + (previous == null ? 0 : ",".length());
      previous = name;
      out.name(name);
      parser.nextToken();
      value();
      if (members.size() < MAX_UNSORTED_MEMBERS) {
        members.add(new Member(name, from, out.length() - start));
      } else if (!sorted) {
        throw malformed(
            "an object of more than "
                + MAX_UNSORTED_MEMBERS
                + " members must be sent in byte order");
      }
    }
    if (!sorted) {
      sort(start, members);
    }
    out.close('}');
  }

  /** Of two members with one name, the last wins. */
  private void sort(int start, List<Member> members) {
    var unsorted = out.written().slice(start, out.length()).copy();
    members.sort(Member.BY_NAME);
    out.truncate(start);
    for (int at = 0; at < members.size(); at++) {
      var member = members.get(at);
      if (at + 1 == members.size() || !member.name.equals(members.get(at + 1).name)) {
        out.entry(unsorted.slice(member.from, member.until));
      }
    }
  }

  private Bytes currentText() throws CharacterCodingException {
    var characters = parser.getStringCharacters();
    int offset = parser.getStringOffset();
    int length = parser.getStringLength();
    // Names are mostly a few ASCII letters, for which the encoder's buffers cost more than its
    // work.
    if (length <= SHORT_TEXT) {
      var ascii = new byte[length];
      int bits = 0;
      for (int at = 0; at < length; at++) {
        bits |= characters[offset + at];
        ascii[at] = (byte) characters[offset + at];
      }
      if (bits < 0x80) {
        return Bytes.of(ascii);
      }
    }
    var encoded = utf8.encode(CharBuffer.wrap(characters, offset, length));
    return Bytes.of(encoded.array(), encoded.arrayOffset(), encoded.limit());
  }

  private static Failure malformed(String message) {
    return new Failure(Failure.Code.MALFORMED, message);
  }

  @Override
  public void close() {
    parser.close();
  }
}
