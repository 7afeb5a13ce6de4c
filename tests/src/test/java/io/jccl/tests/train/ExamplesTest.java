package io.jccl.tests.train;

import static io.jccl.tests.cli.Command.quickRun;
import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.tests.cli.Command;
import io.jccl.tests.fault.Hosts;
import io.jccl.tests.transport.NeedsUcx;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The examples of training, as their users run them. */
class ExamplesTest {
  @Test
  @Tag("ucx")
  @Tag("full")
  void fashionMnistTrainsOnTwoHostsOverUcx() throws Exception {
    NeedsUcx.check();
    trainOnTwoHosts("ucx");
  }

  @Test
  @Tag("full")
  void fashionMnistTrainsOnTwoHostsOverTcp() throws Exception {
    trainOnTwoHosts("tcp");
  }

  @Test
  @Tag("gpu")
  @Tag("full")
  @Timeout(value = 11, unit = TimeUnit.MINUTES)
  void fashionMnistTrainsWithItsGradientsOnGpus() throws Exception {
    Command job =
        Command.jccl("run", "-n", 4, "--nodes", 2, "examples/TrainFashionMnist.java", "--device");
    job.environment("JCCL_CUDA_MODE", "kernel").environment("CUEMU_DEVICES", 4).within(600);
    assertThat(job.run().lines().getLast()).matches("test accuracy 0\\.8[4-9]\\d");
  }

  @Test
  void theMixtureMatchesOneProcess() throws Exception {
    Command job = quickRun("-n", 3, "--nodes", "2,1", "examples/MixtureOfExperts.java");
    assertThat(job.environment("JCCL_NET", "tcp").run().lines())
        .hasSize(3)
        .allMatch(line -> line.endsWith("matches one process"));
  }

  @Test
  void thePipelineMatchesOneProcess() throws Exception {
    Command job = quickRun("-n", 8, "examples/PipelineParallel.java");
    assertThat(job.run().lines()).hasSize(8).allMatch(line -> line.endsWith("matches one process"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"MixtureOfExperts", "PipelineParallel"})
  @Tag("gpu")
  @Tag("emulator")
  void bothDoSoOnGpus(String name) throws Exception {
    Command job = quickRun("-n", 4, "--nodes", 2, "examples/" + name + ".java", "--device");
    job.environment("JCCL_CUDA_MODE", "kernel").environment("CUEMU_DEVICES", 4);
    assertThat(job.run().lines()).hasSize(4).allMatch(line -> line.endsWith("matches one process"));
  }

  @Test
  @Tag("full")
  void djlTrainsAConvolutionalNetwork() throws Exception {
    assertThat(Command.of("examples/djl/run", "-n", 2).run().lines().getLast())
        .matches("test accuracy 0\\.(8[6-9]|9\\d)\\d");
  }

  private static void trainOnTwoHosts(String network) throws Exception {
    NeedsUcx.require(
        Files.isDirectory(Path.of("/usr/share/datasets/fashion-mnist")),
        "Fashion-MNIST is absent.");
    String script =
        """
        export JCCL_SIZE=2 JCCL_RENDEZVOUS=host1:29500 JCCL_DEBUG=info
        for n in 1 2; do JCCL_RANK=$((n - 1)) /run/on $n "$@" & done; finish
        """;
    List<String> java =
        List.of(
            Command.JAVA,
            "--class-path=" + System.getProperty("java.class.path"),
            "examples/TrainFashionMnist.java");
    Command.Outcome outcome = Hosts.script(2, script, java).environment("JCCL_NET", network).run();
    assertThat(outcome.lines().getLast()).matches("test accuracy 0\\.8[4-9]\\d");
    assertThat(outcome.err()).contains("is on node 1, with no peer within it and " + network);
  }
}
