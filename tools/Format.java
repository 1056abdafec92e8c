/** Runs google-java-format, with the given flags, over every Java file of the project. */
void main(String[] flags) throws Exception {
  var arguments = new ArrayList<>(List.of(flags));
  for (var folder :
      List.of("tools", "engine/src", "features/src", "client-java/src", "server/src")) {
    try (var files = Files.walk(Path.of(folder))) {
      files.map(Path::toString).filter(name -> name.endsWith(".java")).forEach(arguments::add);
    }
  }
  com.google.googlejavaformat.java.Main.main(arguments.toArray(String[]::new));
}
