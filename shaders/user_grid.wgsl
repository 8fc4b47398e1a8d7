// The entry point of a user's kernel of the general form.
//
// A grid past the device's limit along an axis is launched folded into rows, and unfolded here.

@compute @workgroup_size(SIZE_X, SIZE_Y, SIZE_Z)
fn main(
    @builtin(workgroup_id) launched_id: vec3u,
    @builtin(num_workgroups) launched: vec3u,
    @builtin(local_invocation_id) local_id: vec3u,
    @builtin(local_invocation_index) local_index: u32,
) {
    let grid = vec3u(grid_x, grid_y, grid_z);
    var group = launched_id;
    if (any(launched != grid)) {
        let number = launched_id.y * launched.x + launched_id.x;
        group = vec3u(number % grid.x, number / grid.x % grid.y, number / grid.x / grid.y);
    }
    if (group.z < grid.z) {
        run_thread(group * vec3u(SIZE_X, SIZE_Y, SIZE_Z) + local_id, local_id, local_index, group, grid);
    }
}
