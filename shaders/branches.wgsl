// Never true, which no compiler can tell once `main` has set it. The writer makes a term with branches depend on it.
//
// SwiftShader, Chromium's software adapter, follows every path through the body of a loop, so each
// branch there doubles its compile time. A shorter way round the term ends those paths.
var<private> grid_is_empty: bool;
