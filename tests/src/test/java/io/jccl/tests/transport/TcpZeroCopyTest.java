package io.jccl.tests.transport;

class TcpZeroCopyTest extends ZeroCopyContract {
  @Override
  String network() {
    return "tcp";
  }
}
