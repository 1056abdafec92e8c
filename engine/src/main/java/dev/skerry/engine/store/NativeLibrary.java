package dev.skerry.engine.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.rocksdb.RocksDB;
import org.rocksdb.util.Environment;

/** RocksDB's native half. Left to itself, it is unpacked at each start and outlives a SIGKILL. */
public final class NativeLibrary {
  private NativeLibrary() {}

  /** Puts the library for this machine in a folder, to be named in {@code java.library.path}. */
  public static void unpack(Path folder) throws IOException {
    var name = Environment.getJniLibraryFileName("rocksdb");
    try (var packed = RocksDB.class.getResourceAsStream("/" + name)) {
      Files.copy(requireNonNull(packed, "RocksDB has no " + name), folder.resolve(name));
    }
  }
}
