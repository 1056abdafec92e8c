package dev.skerry.engine;

import dev.skerry.engine.codec.Bytes;

/** Says that something in a key space changed. Equal notices in one batch are sent once. */
public record Notice(int spaceId, Scope scope, Bytes subject) {}
