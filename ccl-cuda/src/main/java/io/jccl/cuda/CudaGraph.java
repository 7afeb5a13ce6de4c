package io.jccl.cuda;

import io.jccl.DeviceGraph;
import io.jccl.DeviceStream;
import io.jccl.cuda.driver.Graph;
import io.jccl.cuda.execute.CallerStream;
import java.util.List;

/**
 * The graph that a program holds.
 *
 * @param replayChecks those of the communicators whose calls it may hold
 */
record CudaGraph(Graph graph, List<Runnable> replayChecks, Runnable destroy)
    implements DeviceGraph {
  @Override
  public void launch(DeviceStream stream) {
    CallerStream caller = CallerStream.require(stream, graph.context());
    replayChecks.forEach(caller::followReplays);
    graph.launch(caller.stream());
  }

  @Override
  public void close() {
    destroy.run();
  }
}
