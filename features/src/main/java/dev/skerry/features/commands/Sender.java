package dev.skerry.features.commands;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.json.JsonText;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Who sent one command. It checks the permissions that depend on stored data, and so cannot be a
 * {@link Guard}, and keeps them with a stored result so that a repeat must have them too.
 */
public final class Sender {
  private record Need(Grants.Permission permission, String resource) {}

  private final @Nullable Grants grants;
  private final Set<Need> needs = new LinkedHashSet<>();

  /** Null grants are the admin's. */
  public Sender(@Nullable Grants grants) {
    this.grants = grants;
  }

  public @Nullable Grants grants() {
    return grants;
  }

  public void require(Grants.Permission permission, String resource) {
    if (grants != null) {
      grants.require(permission, resource);
    }
    needs.add(new Need(permission, resource));
  }

  public Bytes remember(JsonText result) {
    var out = new Encoder(result.length() + 1).unsigned(needs.size());
    needs.forEach(
        need -> out.sized(Bytes.utf8(need.permission.name())).sized(Bytes.utf8(need.resource)));
    return out.raw(result.bytes()).toBytes();
  }

  public JsonText replay(Bytes remembered) {
    var in = new Decoder(remembered);
    for (long left = in.unsigned(); left > 0; left--) {
      require(Grants.Permission.valueOf(in.sized().toString()), in.sized().toString());
    }
    return new JsonText(in.rest());
  }
}
