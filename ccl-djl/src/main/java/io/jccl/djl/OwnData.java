package io.jccl.djl;

import ai.djl.ndarray.NDManager;
import ai.djl.training.dataset.Batch;
import ai.djl.training.dataset.Dataset;
import ai.djl.translate.TranslateException;
import ai.djl.util.Progress;
import java.io.IOException;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Marks a dataset that is not to be divided. */
record OwnData(Dataset dataset) implements Dataset {
  @Override
  public Iterable<Batch> getData(NDManager manager) throws IOException, TranslateException {
    return dataset.getData(manager);
  }

  @Override
  public Iterable<Batch> getData(NDManager manager, @Nullable ExecutorService executor)
      throws IOException, TranslateException {
    return dataset.getData(manager, executor);
  }

  @Override
  public void prepare(@Nullable Progress progress) throws IOException, TranslateException {
    dataset.prepare(progress);
  }
}
