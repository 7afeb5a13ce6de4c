package io.jccl.runtime.settings;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LauncherTest {
  private static final String SRUN =
      "SLURM_PROCID=5 SLURM_NTASKS=32 SLURM_STEP_NUM_TASKS=8 SLURM_JOB_ID=71 SLURM_STEP_ID=0 ";
  private static final String TWO_HOSTS = SRUN + "SLURM_STEP_NODELIST=a[1-2] ";
  private static final String TORCHRUN = "RANK=1 WORLD_SIZE=4 MASTER_ADDR=a MASTER_PORT=29500 ";
  private static final String MPIEXEC = "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3 ";

  @ParameterizedTest
  @CsvSource({
    SRUN + ", 5, 8",
    SRUN + "PMI_RANK=0 PMI_SIZE=2, 5, 8",
    SRUN + "PMI_RANK=0 PMI_SIZE=2 MPI_LOCALNRANKS=1, 0, 2",
    SRUN + MPIEXEC + ", 2, 3",
    SRUN + MPIEXEC + TORCHRUN + ", 1, 4",
    SRUN + "RANK=0, 5, 8",
    SRUN + "RANK=0 WORLD_SIZE=8, 5, 8",
    SRUN + "RANK=0 WORLD_SIZE=8 TORCHELASTIC_RUN_ID=x, 0, 8",
    MPIEXEC + "RANK=0 WORLD_SIZE=3, 2, 3",
    "SLURM_PROCID=0 SLURM_NTASKS=4 RANK=3 WORLD_SIZE=4, 3, 4",
    SRUN + "JCCL_RANK=0 JCCL_SIZE=2, 0, 2",
    "JOB_COMPLETION_INDEX=3 JCCL_SIZE=6, 3, 6",
  })
  void theInnermostLauncherGivesRankAndSize(String variables, int rank, int size) {
    Settings settings = read(variables.strip() + " JCCL_RENDEZVOUS=/shared");
    assertThat(settings.rank()).isEqualTo(rank);
    assertThat(settings.size()).isEqualTo(size);
    assertThat(settings.rendezvous().orElseThrow()).hasToString("/shared");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gpu[08-11,15]             | gpu08
          gpu[3,5-6],big[1-2]       | gpu3
          login,gpu[1-4]            | login
          rack[1-2]-n[007-009].site | rack1-n007.site
          """)
  void aSlurmStepMeetsOnItsFirstHost(String targets, String first) {
    assertThat(place(SRUN + "SLURM_STEP_NODELIST=" + targets).toString())
        .matches(first + ":2\\d{4}");
  }

  @ParameterizedTest
  @CsvSource({"gpu7", "gpu[1-2]"})
  void twoStepsOnTheSameHostsMeetApart(String targets) {
    String step = SRUN + "SLURM_STEP_NODELIST=" + targets;
    assertThat(place(step))
        .isEqualTo(place(step.replace("PROCID=5", "PROCID=0")))
        .isNotEqualTo(place(step.replace("STEP_ID=0", "STEP_ID=1")))
        .isNotEqualTo(place(step.replace("JOB_ID=71", "JOB_ID=72")));
  }

  @ParameterizedTest
  @CsvSource({
    SRUN + "SLURM_STEP_NODELIST=a[1-2] RANK=0 WORLD_SIZE=8",
    TORCHRUN + "LOCAL_WORLD_SIZE=2"
  })
  void aPortThatNobodyChoseLiesInTheRange(String variables) {
    assertThat(place(variables + " JCCL_PORT_RANGE=40000-40009").toString()).matches("a1?:4000\\d");
  }

  @ParameterizedTest
  @CsvSource({
    MPIEXEC + "PMIX_NAMESPACE=x, PMIX",
    "PMI_RANK=0 PMI_SIZE=2 PMI_FD=7 JCCL_SECRET=s, PMI_SOCKET",
    TWO_HOSTS + "SLURM_SRUN_COMM_PORT=1 PMI_FD=7 PMI_RANK=5 PMI_SIZE=8, PMI_SOCKET",
    TWO_HOSTS + "SLURM_SRUN_COMM_PORT=1 PMIX_NAMESPACE=x, PMIX",
    TWO_HOSTS + "SLURM_SRUN_COMM_PORT=1, PMI_LIBRARY",
    TWO_HOSTS + "PMI_FD=7 JCCL_SECRET=s, HostPort",
    TWO_HOSTS + "PMI_FD=7 JCCL_RENDEZVOUS=/shared, Directory",
    TWO_HOSTS + "PMI_FD=7 " + TORCHRUN + "WORLD_SIZE=8, PMI_SOCKET",
    TWO_HOSTS + "PMI_FD=7 " + TORCHRUN + "WORLD_SIZE=8 JCCL_SECRET=s, TorchMaster",
    TWO_HOSTS + "PMI_FD=7 " + TORCHRUN + "WORLD_SIZE=8 TORCHELASTIC_RUN_ID=x, TorchMaster",
    TORCHRUN + "LOCAL_WORLD_SIZE=4, ThisHost",
  })
  void aLaunchersStoreServesWhereNothingElseIsGiven(String variables, String way) {
    MeetingPoint point = place(variables);
    assertThat(
            point instanceof MeetingPoint.LauncherStore store
                ? store.protocol().name()
                : point.getClass().getSimpleName())
        .isEqualTo(way);
  }

  @ParameterizedTest
  @CsvSource({
    MPIEXEC + "OMPI_COMM_WORLD_LOCAL_SIZE=1, JCCL_RENDEZVOUS is not set, Open MPI",
    "PMI_RANK=0 PMI_SIZE=2 MPI_LOCALNRANKS=1, JCCL_RENDEZVOUS is not set, MPICH",
    "SLURM_PROCID=0 SLURM_NTASKS=4, JCCL_RENDEZVOUS is not set, srun",
    "RANK=0 WORLD_SIZE=2 MASTER_ADDR=a, JCCL_RENDEZVOUS is not set, MASTER_PORT",
    "JOB_COMPLETION_INDEX=0, JCCL_SIZE is not set, Kubernetes",
    "JOB_COMPLETION_INDEX=0 JCCL_SIZE=2, JCCL_RENDEZVOUS is not set, headless Service",
    TORCHRUN + "JCCL_RANK=0 JCCL_SIZE=2, JCCL_RENDEZVOUS is not set, jccl run",
    "RANK=4 WORLD_SIZE=4, RANK is \"4\", from 0 to 3",
    "RANK=0 WORLD_SIZE=2 MASTER_ADDR=a MASTER_PORT=65535, MASTER_PORT is, to 65534",
  })
  void whatIsMissingOrWrongIsNamed(String variables, String what, String why) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> read(variables))
        .withMessageContainingAll(what, why);
  }

  private static MeetingPoint place(String variables) {
    return read(variables).rendezvous().orElseThrow();
  }

  private static Settings read(String variables) {
    Map<String, String> environment =
        Arrays.stream(variables.split(" "))
            .map(variable -> variable.split("="))
            .collect(toMap(pair -> pair[0], pair -> pair[1], (_, later) -> later));
    return Settings.read(new Sources(Map.of(), Optional.empty(), new Properties(), environment));
  }
}
