package io.jccl.djl;

import io.jccl.Options;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link DistributedTrainer.Builder} has collected.
 *
 * @param clipNorm infinite for no clipping
 * @param checkpointSteps between checkpoints, if there is a file
 * @param commitSteps between commits, if the job is elastic
 */
record TrainerSettings(
    Options options,
    long bucketBytes,
    double clipNorm,
    @Nullable Path checkpoint,
    long checkpointSteps,
    long commitSteps) {}
