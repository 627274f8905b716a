//! Buffers, scalars and workspaces.

use nd_buffer::{Buffer, ByteOrder, Complex, DType, Element, ErrorKind, Scalar, Workspace, bf16, f16};

#[test]
fn every_dtype_gets_and_puts() {
    for &dtype in DType::NUMERIC {
        let mut buffer = Buffer::zeros(3, dtype).unwrap();
        buffer.set(1, 1).unwrap();
        assert_eq!([0, 1, 2].map(|index| buffer.get::<f64>(index).unwrap()), [0.0, 1.0, 0.0], "{dtype}");
        assert_eq!(buffer.get::<u8>(3).unwrap_err().kind(), ErrorKind::Index);
        assert_eq!(buffer.set(3, 0).unwrap_err().kind(), ErrorKind::Index);
        assert_eq!(dtype.name().parse::<DType>().unwrap(), dtype);
    }
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    assert_eq!(Scalar::from(300).to::<u8>().unwrap_err().to_string(), "the value 300 does not fit u8");
    assert!(Scalar::from(2.5).to::<i32>().is_err());
    assert!(Scalar::from(f64::NAN).to::<i32>().is_err());
    assert!(Scalar::from(2_f64.powi(63)).to::<i64>().is_err());
    assert!(Scalar::from(2).to::<bool>().is_err());
    assert!(Scalar::from(Complex::new(1.0, 1.0)).to::<f64>().is_err());
    assert_eq!(Scalar::from(u64::MAX).to::<u64>().unwrap(), u64::MAX);
    assert_eq!(Scalar::from(0.1).to::<f32>().unwrap(), 0.1_f32);
}

#[test]
fn halves_are_rounded_once() {
    // Each is just past a tie, and would land on the tie as an `f32`.
    let nudge = 0.5_f64.powi(40);
    assert_eq!(f16::cast_from((1.0 + 0.5_f64.powi(11) + nudge).into()).to_bits(), 0x3C01);
    assert_eq!(bf16::cast_from((-1.0 - 0.5_f64.powi(8) - nudge).into()).to_bits(), 0xBF81);
    assert_eq!(f16::cast_from(1e300.into()), f16::INFINITY);
    assert_eq!(bf16::cast_from(1e-300.into()).to_bits(), 0);
    assert!(bf16::cast_from(f64::NAN.into()).is_nan());
}

#[test]
fn a_vector_is_adopted_without_a_copy() {
    let values = vec![1_i16, 2, 3];
    let address = values.as_ptr();
    assert_eq!(Buffer::from_vec(values).as_slice::<i16>().unwrap().as_ptr(), address);
}

#[test]
fn bytes_are_read_in_either_order() {
    let read = |bytes: &[u8], dtype, order| Buffer::from_bytes(bytes, dtype, order).unwrap();
    assert_eq!(read(&[1, 2], DType::U16, ByteOrder::Big).as_slice::<u16>().unwrap(), [0x0102]);
    assert_eq!(read(&[1, 2], DType::U16, ByteOrder::Little).as_slice::<u16>().unwrap(), [0x0201]);
    assert_eq!(read(&2.5_f64.to_be_bytes(), DType::F64, ByteOrder::Big).get::<f64>(0).unwrap(), 2.5);
    let complex = [1.5_f32.to_be_bytes(), 2_f32.to_be_bytes()].concat();
    assert_eq!(
        read(&complex, DType::C64, ByteOrder::Big).get_scalar(0).unwrap(),
        Complex::new(1.5, 2.0).into()
    );
    assert_eq!(read(&[0, 7], DType::Bool, ByteOrder::Big).as_bytes().unwrap(), [0, 1]);
    assert_eq!(Buffer::from_bytes(&[0; 3], DType::U16, ByteOrder::Big).unwrap_err().kind(), ErrorKind::Shape);
}

#[test]
fn a_failed_allocation_is_an_error() {
    for len in [1 << 57, usize::MAX / 16, usize::MAX / 8, usize::MAX] {
        assert_eq!(Buffer::zeros(len, DType::F64).unwrap_err().kind(), ErrorKind::Memory, "{len}");
    }
}

#[test]
fn a_workspace_recycles_and_zeros_are_zeros_again() {
    let workspace = Workspace::new();
    let cycle = || {
        let buffers = [0, 1, 5000, 1 << 20].map(|len| {
            let mut buffer = Buffer::zeros(len, DType::I32).unwrap();
            assert!(buffer.as_slice::<i32>().unwrap().iter().all(|&value| value == 0));
            buffer.as_mut_slice().unwrap().fill(-1);
            buffer
        });
        assert!(workspace.stats().live_bytes >= buffers.iter().map(|buffer| 4 * buffer.len()).sum());
    };
    (0..3).for_each(|_| workspace.run(cycle));
    let stats = workspace.stats();
    assert_eq!((stats.system_allocations, stats.reuses, stats.live_bytes), (4, 8, 0));
    workspace.trim();
    assert_eq!(workspace.stats().idle_bytes, 0);
}

#[test]
fn a_workspace_keeps_to_its_limit_and_its_buffers_outlive_it() {
    let workspace = Workspace::with_limit(10_000);
    let mut survivor = workspace.run(|| {
        drop(Buffer::zeros(7000, DType::U8).unwrap());
        let kept = Buffer::zeros(6000, DType::U8).unwrap();
        let error = Buffer::zeros(6000, DType::U8).unwrap_err();
        assert!(error.kind() == ErrorKind::Memory && error.to_string().contains("10000"), "{error}");
        Workspace::new().run(|| Buffer::zeros(60_000, DType::U8).unwrap());
        kept
    });
    assert!(workspace.stats().live_bytes + workspace.stats().idle_bytes <= 10_000);
    drop(workspace);
    survivor.set(5999, 7).unwrap();
    assert_eq!(survivor.get::<u8>(5999).unwrap(), 7);
}
