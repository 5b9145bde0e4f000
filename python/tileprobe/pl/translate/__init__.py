"""From syntax trees to the IR. `entry.translate` is the way in; calls are inlined, and nothing is executed."""
