// Stands in for probe.wgsl where too little is converted to repay a second copy of the kernel.

fn start_thread(first: u32, second: u32, one: u32) {
    run_thread(first, second);
}
