package io.jccl.runtime.control;

/** The frames of messages that a rank has sent to a peer, and received from it. */
public record Frames(int peer, long sent, long received) {}
