package dev.skerry.server;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;

/** The folder that holds a database, locked against a second server while this is open. */
public final class DataFolder implements AutoCloseable {
  private final Path root;
  private final FileChannel lockFile;

  private DataFolder(Path root, FileChannel lockFile) {
    this.root = root;
    this.lockFile = lockFile;
  }

  static DataFolder open(Path root) throws IOException {
    if (Files.notExists(root)) {
      createPrivately(root);
      sync(root.toAbsolutePath().resolve(".."));
    }
    var lockFile =
        FileChannel.open(root.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    if (lockFile.tryLock() == null) {
      lockFile.close();
      throw new IOException(
          "another Skerry is using " + root + "; stop it, or choose another --data");
    }
    var folder = new DataFolder(root, lockFile);
    // The root may have been made by someone else, and be open to all.
    createPrivately(folder.shard());
    sync(root);
    return folder;
  }

  public static Path adminTokenIn(Path root) {
    return root.resolve("admin-token");
  }

  public static Path webhookKeyIn(Path root) {
    return root.resolve("webhook-key");
  }

  Path shard() {
    return root.resolve("shard-0");
  }

  Path ballast() {
    return root.resolve("ballast");
  }

  long diskBytes() {
    return root.toFile().getTotalSpace();
  }

  long freeBytes() {
    return root.toFile().getUsableSpace();
  }

  private static void createPrivately(Path folder) throws IOException {
    Files.createDirectories(
        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  /** A new folder outlives a power cut only once its parent has been synced. */
  private static void sync(Path folder) throws IOException {
    try (var channel = FileChannel.open(folder)) {
      channel.force(true);
    }
  }

  @Override
  public void close() throws IOException {
    lockFile.close();
  }
}
