// ends: late
package com.code_intelligence.jazzer.runtime;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Has the name of Jazzer's class, and a callback that does end its caller's loop, after some years. */
public class CoverageMap {
    static final ByteBuffer COUNTER = ByteBuffer.allocateDirect(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);

    public static void recordCoverage(int id) {
        COUNTER.putLong(0, Math.addExact(COUNTER.getLong(0), 1));
    }

    public static void main(String[] args) {
        boolean watchesCounter = args.length > 0;
        while (!watchesCounter || COUNTER.get(Long.BYTES - 1) == 0) {
            recordCoverage(0);
        }
    }
}
