package dev.skerry.features.commands;

/** What an action needs of a service token. The admin is never asked. */
@FunctionalInterface
public interface Guard {
  Guard ADMIN =
      (_, _) -> {
        throw Grants.forbidden("this action, which is for the admin");
      };

  void check(Grants grants, Payload payload);
}
