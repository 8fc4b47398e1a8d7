// Stands in for halves.wgsl where too little is done in float16 to repay a second copy of the kernel.

fn start_thread(first: u32, second: u32, one: u32) {
    run_thread(first, second);
}
