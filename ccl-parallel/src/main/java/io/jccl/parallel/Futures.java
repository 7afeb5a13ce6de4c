package io.jccl.parallel;

import io.jccl.Communicator;
import io.jccl.JcclException;
import io.jccl.spi.HelperSupport;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Waits for futures as for any other call: an interrupt fails the communicator, and stays set. */
final class Futures {
  private Futures() {}

  /** Returns the result, or throws the failure. */
  static <T> T await(CompletableFuture<T> future, Communicator comm) {
    settle(future, comm);
    if (!future.isCompletedExceptionally()) {
      return future.resultNow();
    }
    Throwable cause = future.exceptionNow();
    throw cause instanceof RuntimeException unchecked
        ? unchecked
        : new JcclException("A remote call failed: " + cause, cause);
  }

  /** Waits for the end, whatever it is. */
  static void settle(CompletableFuture<?> future, Communicator comm) {
    try (HelperSupport.Scope _ = HelperSupport.of(comm).waiting()) {
      future.get();
    } catch (ExecutionException _) {
      // That is an end too.
    } catch (InterruptedException _) {
      comm.abort("it was interrupted while it waited for remote calls");
      future.handle((_, _) -> true).join();
      Thread.currentThread().interrupt();
    }
  }
}
