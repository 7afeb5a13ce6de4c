package io.jccl.djl;

import static ai.djl.training.listener.EvaluatorTrainingListener.TRAIN_EPOCH;
import static ai.djl.training.listener.EvaluatorTrainingListener.VALIDATE_EPOCH;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.training.evaluator.Evaluator;
import ai.djl.training.loss.Loss;
import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.ReduceOp;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Gives evaluators, for an epoch, the mean of all ranks' values weighted by their samples. */
final class GlobalMetrics {
  private static final List<String> KEYS = List.of(TRAIN_EPOCH, VALIDATE_EPOCH);

  private final List<Global> evaluators = new ArrayList<>();

  /** Returns what stands for an evaluator. A loss is one, so the one class serves both. */
  Loss wrap(Evaluator own) {
    evaluators.add(new Global(own));
    return evaluators.getLast();
  }

  /** Is collective. The values hold until the next batch. */
  void combine(Communicator comm) {
    double[] sums = new double[2 * KEYS.size() * evaluators.size()];
    for (int i = 0; i < sums.length / 2; i++) {
      Global evaluator = evaluators.get(i / KEYS.size());
      String key = KEYS.get(i % KEYS.size());
      double samples = (double) evaluator.samples.getOrDefault(key, 0L);
      sums[2 * i] = samples == 0 ? 0 : samples * evaluator.own.getAccumulator(key);
      sums[2 * i + 1] = samples;
    }
    comm.allReduce(Buffer.of(sums), ReduceOp.SUM);
    for (int i = 0; i < sums.length / 2; i++) {
      float mean = (float) (sums[2 * i] / sums[2 * i + 1]);
      evaluators.get(i / KEYS.size()).combined.put(KEYS.get(i % KEYS.size()), mean);
    }
  }

  void reset() {
    evaluators.forEach(each -> List.copyOf(each.samples.keySet()).forEach(each::resetAccumulator));
  }

  private static final class Global extends Loss {
    private final Evaluator own;
    private final Map<String, Long> samples = new ConcurrentHashMap<>();
    private final Map<String, Float> combined = new ConcurrentHashMap<>();

    Global(Evaluator own) {
      super(own.getName());
      this.own = own;
    }

    @Override
    public NDArray evaluate(NDList labels, NDList predictions) {
      return own.evaluate(labels, predictions);
    }

    @Override
    public void addAccumulator(String key) {
      own.addAccumulator(key);
      forget(key);
    }

    @Override
    public void updateAccumulator(String key, NDList labels, NDList predictions) {
      updateAccumulators(new String[] {key}, labels, predictions);
    }

    @Override
    public void updateAccumulators(String[] keys, NDList labels, NDList predictions) {
      own.updateAccumulators(keys, labels, predictions);
      NDArray rows = labels.isEmpty() ? predictions.head() : labels.head();
      for (String key : keys) {
        samples.merge(key, rows.isScalar() ? 1 : rows.size(0), Long::sum);
        combined.remove(key);
      }
    }

    @Override
    public void resetAccumulator(String key) {
      own.resetAccumulator(key);
      forget(key);
    }

    @Override
    public float getAccumulator(String key) {
      Float mean = combined.get(key);
      return mean == null ? own.getAccumulator(key) : mean;
    }

    private void forget(String key) {
      samples.put(key, 0L);
      combined.remove(key);
    }
  }
}
