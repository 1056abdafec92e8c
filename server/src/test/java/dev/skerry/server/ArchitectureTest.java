package dev.skerry.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Timer;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.engine.common.Journal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("-tests.jar"))
          .importPackages("dev.skerry");

  private static void forbid(String from, String... packages) {
    noClasses()
        .that()
        .resideInAPackage(from)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages)
        .check(CLASSES);
  }

  @Test
  void theEngineKnowsNothingOfJsonNettyOrFeatures() {
    forbid(
        "dev.skerry.engine..",
        "tools.jackson..",
        "io.netty..",
        "dev.skerry.features..",
        "dev.skerry.server..");
  }

  @Test
  void featuresKnowNothingOfNettyOrHowCommitsAreMadeDurable() {
    forbid(
        "dev.skerry.features..",
        "io.netty..",
        "dev.skerry.server..",
        "..engine.store..",
        "..engine.log..",
        "..engine.shard..");
  }

  @Test
  void onlyTheStoreKnowsRocksDb() {
    noClasses()
        .that()
        .resideOutsideOfPackage("..engine.store..")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("org.rocksdb..")
        .check(CLASSES);
  }

  @Test
  void theServerKnowsNoKeyLayout() {
    noClasses()
        .that()
        .resideInAPackage("dev.skerry.server..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(KeySpace.class, Codec.class, Encoder.class, Decoder.class)
        .check(CLASSES);
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.skerry.(**)").should().beFreeOfCycles().check(CLASSES);
  }

  @Test
  void everyStoredIdIsUsedOnceAndIsInTheDocs() throws Exception {
    var used = new ArrayList<String>();
    for (var type : CLASSES) {
      for (var field : type.getFields()) {
        if (field.getModifiers().contains(JavaModifier.STATIC)
            && !field.getRawType().isPrimitive()
            && field.getRawType().getPackageName().startsWith("dev.skerry.engine")) {
          var constant = field.reflect();
          constant.setAccessible(true);
          switch (constant.get(null)) {
            case KeySpace<?, ?> space -> used.add("space " + space.id());
            case Journal<?> journal -> used.add("space " + journal.id());
            // Journal only hands on the timer of JournalRetention.
            case Timer<?> timer when !type.isEquivalentTo(Journal.class) ->
                used.add("timer " + timer.id());
            default -> {}
          }
        }
      }
    }
    var documented =
        Pattern.compile("(?m)^\\| ((?:space|timer) \\d+) \\|")
            .matcher(Files.readString(Path.of("../docs/formats.md")));
    assertEquals(
        documented.results().map(row -> row.group(1)).sorted().toList(),
        used.stream().sorted().toList());
  }
}
