package dev.skerry.client;

import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;
import tools.jackson.core.util.JsonParserDelegate;

/** Reads 7.0 as an integer, but not 7.5. Jackson alone would refuse both, or drop the fraction. */
final class WholeNumbers extends JsonParserDelegate {
  WholeNumbers(JsonParser parser) {
    super(parser);
  }

  @Override
  public int getValueAsInt() {
    requireWhole();
    return super.getValueAsInt();
  }

  @Override
  public long getValueAsLong() {
    requireWhole();
    return super.getValueAsLong();
  }

  private void requireWhole() {
    if (hasToken(JsonToken.VALUE_NUMBER_FLOAT)
        && getDecimalValue().stripTrailingZeros().scale() > 0) {
      throw new StreamReadException(this, "a number with a fraction cannot be read as an integer");
    }
  }
}
