/**
 * A thin, typed layer on JCuda's driver API. Start at {@link io.jccl.cuda.driver.Driver}.
 *
 * <p>Addresses and handles are {@code long}s. Every call makes its object's context current for its
 * own duration, so any thread may make it, and fails with a {@link
 * io.jccl.cuda.driver.DriverException}. A call marked <em>may synchronise</em> can wait for all
 * work on the device, so it must not be made while a stream waits for something from the caller;
 * see {@link io.jccl.cuda.driver.Releases}.
 */
@NullMarked
package io.jccl.cuda.driver;

import org.jspecify.annotations.NullMarked;
