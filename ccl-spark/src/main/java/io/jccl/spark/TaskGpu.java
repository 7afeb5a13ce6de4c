package io.jccl.spark;

import io.jccl.Config;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import org.apache.spark.TaskContext;
import org.apache.spark.resource.ResourceInformation;

/** The GPU that Spark has given a task. */
final class TaskGpu {
  private TaskGpu() {}

  static Config applyTo(Config config, TaskContext task) {
    ResourceInformation gpus = task.resourcesJMap().get("gpu");
    if (gpus == null
        || gpus.addresses().length == 0
        || config.get("JCCL_CUDA_DEVICE").isPresent()) {
      return config;
    }
    Config.Builder builder = config.toBuilder();
    ordinalOf(gpus.addresses()[0], System.getenv().getOrDefault("CUDA_VISIBLE_DEVICES", ""))
        .ifPresent(builder::cudaDevice);
    return builder.build();
  }

  /** An address is the host's number for a GPU, or its UUID; CUDA counts only the visible ones. */
  static OptionalInt ordinalOf(String address, String visible) {
    List<String> listed = Arrays.stream(visible.split(",")).map(String::strip).toList();
    if (listed.contains(address)) {
      return OptionalInt.of(listed.indexOf(address));
    }
    return address.matches("\\d{1,3}")
        ? OptionalInt.of(Integer.parseInt(address))
        : OptionalInt.empty();
  }
}
