package io.jccl.tests.docs;

import io.jccl.Buffer;
import io.jccl.Communicator;
import io.jccl.DeviceStream;
import io.jccl.JcclException;
import io.jccl.parallel.Region;
import io.jccl.train.Gradients;
import io.jccl.train.Routing;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What the manual's code takes for granted: the reader's own variables and methods. */
public abstract class Surroundings {
  protected static final int TAG = 0;

  protected Communicator comm;
  protected DeviceStream stream;
  protected Buffer data;
  protected Buffer myElements;
  protected Buffer tokens;
  protected Buffer gateWeights;
  protected Buffer output;
  protected Buffer choices;
  protected Buffer expertRows;
  protected int maxTokens;
  protected int maxRows;
  protected int left;
  protected List<Buffer> parameters;
  protected List<String> texts;
  protected Map<String, String> service;
  protected MemorySegment particles;
  protected MemorySegment matrix;
  protected Model model;
  protected Path path;
  protected Region myRegion;
  protected int[] outgoing;
  protected int[] chosen;
  protected int rank;
  protected int right;
  protected int batchSize;
  protected int j;
  protected long count;
  protected long rows;
  protected long columns;
  protected long step;
  protected long width;
  protected long[] indices;
  protected long[] sendCounts;
  protected long[] place;
  protected long steps;
  protected float[] weights;

  /** The reader's model. */
  protected interface Model {
    double score(String text);
  }

  protected abstract float[] backward();

  protected abstract void backward(Gradients gradients);

  protected abstract void launchBackwardPass(long stream, long address);

  protected abstract void train(Communicator ranks);

  protected abstract void log(JcclException failure);

  protected abstract void initialize(Region block, Buffer elements);

  protected abstract void relax(Region block, Buffer elements);

  protected abstract void launchLocalExperts(Buffer firstRows, Buffer rowCounts, Buffer elements);

  protected abstract void runLocalExperts(Routing routing, Buffer elements);
}
