//! Users' own kernels: typed loads and stores, both forms, and bad input.

use crate::harness::*;
use crate::random::{place, shape};
use fastrand::Rng;
use restride::{Code, DType, Declaration, Gpu, Grid, Kernel, KernelSpec, Limits, Result, Source, Tensor};

fn elementwise(gpu: &Gpu, dtype: DType, body: &str) -> Result<Kernel> {
    gpu.kernel(KernelSpec {
        tensors: vec![Declaration::input("a", dtype), Declaration::output("o", dtype)],
        body: body.into(),
        ..Default::default()
    })
}

fn run<Kind>(kernel: &Kernel, a: &Source<Kind>, o: &Tensor, grid: Option<Grid>) -> Result<()> {
    kernel.run(&[("a", a.into()), ("o", o.into())], grid)
}

gpu_tests! {
    async fn one_pipeline_copies_any_views_by_element_and_another_by_coordinates() {
        for dtype in [DType::Int8, DType::Uint16, DType::Int32, DType::Float64, DType::Complex128] {
            let gpu = gpu().await;
            let by_element = elementwise(&gpu, dtype, "o = a;").unwrap();
            let tensors = vec![Declaration::input("a", dtype).shape(&[-1, -1]), Declaration::output("o", dtype).shape(&[-1, -1])];
            let body = "let at = vec2i(global_id.xy); o_store_at(at.y, at.x, a_load_at(at.y, at.x));".into();
            let by_coordinates = gpu.kernel(KernelSpec { tensors, body, workgroup_size: Some([8, 4, 1]), ..Default::default() }).unwrap();
            for seed in 0..30 {
                let rng = &mut Rng::with_seed(seed);
                let shape = if seed % 3 == 0 { vec![rng.usize(1..40), rng.usize(1..40)] } else { shape(rng, 6000) };
                let (a, mut o) = (place(&gpu, rng, &shape, dtype), place(&gpu, rng, &shape, dtype));
                match seed % 3 {
                    0 => run(&by_coordinates, &a.view.source, &o.view.source, Some(Grid::Threads([shape[1] as i64, shape[0] as i64, 1]))).unwrap(),
                    _ => run(&by_element, &a.view.source, &o.view.source, None).unwrap(),
                }
                o.view.array.items.iter().zip(a.values().items).for_each(|(&position, value)| o.contents[position] = value);
                assert_reads(&o.whole, &line(o.contents), &format!("{dtype}, seed {seed}")).await;
            }
            assert_eq!(gpu.memory().pipelines, 2);
        }
    }

    async fn a_return_that_would_skip_the_outputs_is_a_mistake() {
        let kernel = elementwise(&gpu().await, DType::Float32, "o = 1.0; if (a > 0.0) { return; }").unwrap();
        assert_refused(kernel.compile().await, Code::Shader, "");
    }

    async fn workgroup_memory_parameters_and_barriers_in_a_loop_over_a_dimension() {
        let gpu = gpu().await;
        let sum_rows = gpu.kernel(KernelSpec {
            tensors: vec![Declaration::input("a", DType::Uint8).shape(&[-1, -1]), Declaration::output("o", DType::Uint32)],
            params: vec![("scale".into(), DType::Uint32)],
            header: "var<workgroup> total: atomic<u32>;".into(),
            body: "for (var x = 0; x < a_dim0; x += 64) {
                     atomicAdd(&total, a_load_at(i32(workgroup_id.x), x + i32(local_index)));
                     workgroupBarrier();
                   }
                   if (local_index == 0) { o_store(i32(workgroup_id.x), atomicLoad(&total) * scale); }".into(),
            workgroup_size: Some([64, 1, 1]),
            ..Default::default()
        }).unwrap();
        let (a, o) = (gpu.counting(0, 1, &[2, 100], DType::Uint8).unwrap(), gpu.zeros(&[2], DType::Uint32).unwrap());
        sum_rows.run(&[("a", (&a).into()), ("o", (&o).into()), ("scale", 3.into())], Some(Grid::Workgroups([2, 1, 1]))).unwrap();
        assert_eq!(o.read::<u32>().await.unwrap(), [3 * 4950, 3 * 14950]);
    }

    async fn an_input_in_the_outputs_buffer_is_read_first() {
        let gpu = gpu().await;
        let x = gpu.counting(0, 1, &[5000], DType::Int32).unwrap().copy().unwrap();
        run(&elementwise(&gpu, DType::Int32, "o = a + index;").unwrap(), &x.flip(0).unwrap(), &x, None).unwrap();
        assert_eq!(x.read::<i32>().await.unwrap(), [4999; 5000]);
    }

    async fn a_mistake_has_its_line_and_column_in_the_users_text() {
        let gpu = gpu().await;
        let broken = elementwise(&gpu, DType::Float32, "let n = a_dim0;\no = f32(a_dim0 + a_dim1) * oops;").unwrap();
        assert_refused(broken.compile().await, Code::Shader, "line 2, column 28");
        let x = gpu.zeros(&[4], DType::Float32).unwrap();
        run(&broken, &gpu.constant(1, &[], DType::Float32).unwrap(), &x, None).unwrap();
        assert_refused(x.read::<f32>().await, Code::Shader, "* oops;");
        assert_refused(elementwise(&gpu, DType::Float32, "o = a;\n }"), Code::Shader, "line 2, column 2");
    }

    async fn bad_arguments_run_nothing() {
        let gpu = gpu_with(Limits { binding_bytes: 4096, ..Limits::DEFAULT }).await;
        let declare = |tensors, body: &str| gpu.kernel(KernelSpec { tensors, body: body.into(), ..Default::default() });
        let (int, of) = (DType::Int32, |shape: &[i64]| gpu.zeros(shape, DType::Int32).unwrap());
        assert_refused(declare(vec![Declaration::output("a b", int)], ""), Code::InvalidArgument, "'a b'");
        let many = (0..8).map(|i| Declaration::input(&format!("x{i}"), int)).chain([Declaration::output("o", int)]).collect();
        assert_refused(declare(many, "o = x0 + x1 + x2 + x3 + x4 + x5 + x6 + x7;"), Code::LimitExceeded, "9");

        let kernel = declare(vec![Declaration::input("a", int).shape(&[-1, 3]), Declaration::output("o", int)], "o = a + 1;").unwrap();
        let o = of(&[2, 3]);
        assert_refused(run(&kernel, &of(&[3]), &o, None), Code::InvalidDimensions, "[-1, 3]");
        assert_refused(run(&kernel, &of(&[2, 4]), &o, None), Code::InvalidDimensions, "[2, 4]");
        assert_refused(run(&kernel, &gpu.zeros(&[2, 3], DType::Uint32).unwrap(), &o, None), Code::DtypeMismatch, "uint32");
        assert_refused(run(&kernel, &of(&[1000, 3]), &of(&[1000, 3]), None), Code::LimitExceeded, "4096");
        assert_refused(run(&kernel, &o, &o, Some(Grid::Threads([1; 3]))), Code::InvalidArgument, "grid");
        assert_refused(kernel.run(&[("o", (&o).into())], None), Code::InvalidArgument, "a is missing");
        let two = declare(vec![Declaration::output("a", int), Declaration::output("o", int)], "a = 1; o = 2;").unwrap();
        assert_refused(run(&two, &o, &o, None), Code::InvalidArgument, "shares its buffer");
        assert_eq!(o.read::<i32>().await.unwrap(), [0; 6]);
    }
}
