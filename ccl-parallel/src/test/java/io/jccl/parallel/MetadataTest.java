package io.jccl.parallel;

import static io.jccl.parallel.Libhdf5.DEFAULT;
import static java.lang.foreign.MemorySegment.NULL;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import io.jccl.DataType;
import io.jccl.JcclException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files with what other programs write, and JCCL does not. */
class MetadataTest {
  private static final int READ_WRITE = 1;
  private static final int SCALAR = 0;

  @TempDir Path directory;
  private Metadata main;
  private String other;

  @BeforeEach
  void makeTwoFiles() throws IOException {
    try {
      Libhdf5.use("", _ -> "");
    } catch (JcclException absent) {
      assertThat(System.getenv("CI")).as(absent.getMessage()).isNotEqualTo("true");
      abort(absent.getMessage());
    }
    main = fileWithADataset("main.h5");
    other = fileWithADataset("other.h5").path().toString();
  }

  @Test
  void aDatasetBehindAnExternalLinkIsRefusedAndOneBehindASoftLinkFound() {
    change(
        (h5, file) -> {
          h5.call("H5Lcreate_external", other, "d", file, "x", DEFAULT, DEFAULT);
          h5.call("H5Lcreate_external", other, "/", file, "group", DEFAULT, DEFAULT);
          h5.call("H5Lcreate_soft", "/d", file, "soft", DEFAULT, DEFAULT);
        });
    assertThatThrownBy(() -> main.findDataset("x")).hasMessageContainingAll("external link", other);
    assertThatThrownBy(() -> main.findDataset("group/d")).hasMessageContaining("external link");
    assertThat(main.findDataset("soft")).isEqualTo(main.findDataset("d"));
  }

  @Test
  void virtualDatasetsAndExternalStorageAreRefused() {
    change(
        (h5, file) -> {
          long space =
              h5.open('S', "H5Screate_simple", 1, h5.arena().allocateFrom(JAVA_LONG, 8), NULL);
          long type = h5.constant("H5T_STD_I64LE");
          long virtual = h5.open('P', "H5Pcreate", h5.constant("H5P_CLS_DATASET_CREATE_ID"));
          h5.call("H5Pset_virtual", virtual, space, other, "d", space);
          h5.open('D', "H5Dcreate2", file, "virtual", type, space, DEFAULT, virtual, DEFAULT);
          long external = h5.open('P', "H5Pcreate", h5.constant("H5P_CLS_DATASET_CREATE_ID"));
          h5.call("H5Pset_external", external, other, 0L, 64L);
          h5.open('D', "H5Dcreate2", file, "external", type, space, DEFAULT, external, DEFAULT);
        });
    assertThatThrownBy(() -> main.findDataset("virtual")).hasMessageContaining("is virtual");
    assertThatThrownBy(() -> main.findDataset("external")).hasMessageContaining("another file");
  }

  @Test
  void anUnsignedAttributeKeepsItsValue() {
    change(
        (h5, file) -> {
          long type = h5.constant("H5T_NATIVE_UINT64");
          long space = h5.open('S', "H5Screate", SCALAR);
          long attribute = h5.open('A', "H5Acreate2", file, "seed", type, space, DEFAULT, DEFAULT);
          h5.call(
              "H5Awrite", attribute, type, h5.arena().allocateFrom(JAVA_LONG, Long.MIN_VALUE + 5));
        });
    assertThat(main.findAttribute("/", "seed")).isEqualTo("L9223372036854775813");
  }

  private Metadata fileWithADataset(String name) throws IOException {
    Path path = Files.createFile(directory.resolve(name));
    var metadata = new Metadata(path, path);
    metadata.create();
    metadata.createDataset("d", DataType.INT64, new long[] {8});
    return metadata;
  }

  private void change(BiConsumer<Libhdf5, Long> work) {
    Libhdf5.use(
        "The file cannot be changed",
        h5 -> {
          work.accept(h5, h5.open('F', "H5Fopen", main.path().toString(), READ_WRITE, DEFAULT));
          return "";
        });
  }
}
