package io.jccl.spark;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.BarrierTaskContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a stage takes from Spark's resources and from a firewall's range. */
class ClusterSettingsTest {
  @TempDir Path directory;

  @Test
  void aTaskUsesItsGpuUnlessToldOtherwiseAndTheStageMeetsInTheRange() throws Exception {
    Path script =
        Files.writeString(
            directory.resolve("gpus"),
            "#!/bin/sh\necho '{\"name\": \"gpu\", \"addresses\": [\"4\", \"5\", \"6\", \"7\"]}'\n");
    assertThat(script.toFile().setExecutable(true)).isTrue();
    Map<String, String> settings =
        Map.of(
            "spark.worker.resource.gpu.discoveryScript", script.toString(),
            "spark.worker.resource.gpu.amount", "4",
            "spark.executor.resource.gpu.amount", "4",
            "spark.task.resource.gpu.amount", "1");
    Cluster.Task task =
        _ -> {
          var context = BarrierTaskContext.get();
          Config config = Config.builder().portRange(21_000, 21_050).build();
          try (StageRendezvous stage = StageRendezvous.share(context, config)) {
            assertThat(stage.applyTo(config).get("JCCL_RENDEZVOUS").orElseThrow())
                .matches("localhost:210[0-5]\\d");
          }
          Config own = Config.builder().cudaDevice(1).build();
          assertThat(TaskGpu.applyTo(own, context).get("JCCL_CUDA_DEVICE")).contains("1");
          BarrierStage.connect(config).barrier();
          return TaskGpu.applyTo(config, context).get("JCCL_CUDA_DEVICE").stream().iterator();
        };
    try (var cluster = new Cluster("local-cluster[1,4,512]", settings)) {
      assertThat(cluster.stage(List.of(), task).collect())
          .containsExactlyInAnyOrder("4", "5", "6", "7");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          3     | ''           | 3
          3     | 2, 3         | 1
          GPU-b | GPU-a,GPU-b  | 1
          GPU-b | ''           | -1
          """)
  void anAddressIsCountedAmongTheVisibleGpus(String address, String visible, int ordinal) {
    assertThat(TaskGpu.ordinalOf(address, visible).orElse(-1)).isEqualTo(ordinal);
  }
}
