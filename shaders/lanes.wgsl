// Joins the values of the neighbouring threads that share a line. With one lane there is no barrier.

alias Joined = array<Value, JOINED>;

var<workgroup> published: array<array<Value, THREADS>, JOINED>;

// Each of `totals` becomes that of all the lanes, and each of `before` that of the earlier ones.
fn join_lanes(index: u32, totals: ptr<function, Joined>, before: ptr<function, Joined>) {
    for (var level = 0; level < LEVELS; level++) {
        for (var k = 0; k < JOINED; k++) {
            published[k][index] = (*totals)[k];
        }
        workgroupBarrier();
        let partner = index ^ (1u << u32(level));
        for (var k = 0; k < JOINED; k++) {
            let other = published[k][partner];
            (*before)[k] = combine((*before)[k], select(NOTHING, other, partner < index));
            (*totals)[k] = combine((*totals)[k], other);
        }
        workgroupBarrier();
    }
}
