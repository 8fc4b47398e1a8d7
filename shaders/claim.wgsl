// Strikes out all but the last of equal targets, by setting their highest bit.
//
// A thread owns a target, and claims a slot for it in a hash table. A slot holds the number of the
// last entry so far with one target. Whenever two meet, the earlier is struck out, so the result
// does not depend on the order of the threads. Targets are multiples of `grain`.

fn run_thread(thread: u32, index: u32) {
    let wanted = atomicLoad(&dst_ptr[thread]);
    if (i32(thread) >= line_count || wanted >= SIGN_BIT) {
        return;
    }
    var slot = (wanted / u32(grain) * u32(scrambler)) >> u32(32 - slot_bits);
    loop {
        let found = atomicCompareExchangeWeak(&slots_ptr[slot], 0u, thread + 1u);
        if (found.exchanged) {
            return;
        }
        if (found.old_value != 0u) {
            if ((atomicLoad(&dst_ptr[found.old_value - 1u]) & ~SIGN_BIT) == wanted) {
                atomicOr(&dst_ptr[min(atomicMax(&slots_ptr[slot], thread + 1u) - 1u, thread)], SIGN_BIT);
                return;
            }
            slot = extractBits(slot + 1u, 0u, u32(slot_bits));
        }
    }
}
