package io.jccl.runtime.collective.plan;

/**
 * Everything about a call that follows from its kind, type, operator and options.
 *
 * @param shape for the call's {@link io.jccl.runtime.call.Signature}
 */
public record CallPlan(
    long shape, long timeoutNanos, Precision precision, ScheduleCache.Selection schedules) {}
