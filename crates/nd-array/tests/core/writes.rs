//! Writing in place.

use nd_array::{Binary, DType, NDArray, Result, SliceItem, Unary, ViewMut, array, s};
use nd_conformance::{Arrangement, Values, sample};

#[test]
fn a_handle_made_while_writing_is_a_copy() -> Result<()> {
    let mut a = array![[1, 2], [3, 4]];
    let mut view = a.view_mut()?;
    let snapshots = [
        view.clone(),
        view.view().clone(),
        NDArray::reshape(&view, 4)?.reshape([2, 2])?,
        NDArray::t(&view).t(),
    ];
    view.fill(0)?;
    assert!(snapshots.iter().all(|snapshot| *snapshot == array![[1, 2], [3, 4]]));
    Ok(())
}

#[test]
fn results_go_to_a_given_output_of_any_layout_and_dtype() -> Result<()> {
    for shape in [[3, 5], [150, 170], [9000, 2]] {
        let x = sample(&shape, DType::I16, Arrangement::C, Values::Ordinary, 1);
        for (number, dtype) in
            [DType::I16, DType::I64, DType::F16, DType::F32, DType::C64, DType::F64].into_iter().enumerate()
        {
            let y = sample(&shape[1..], DType::I8, Arrangement::nth(number + 1), Values::Ordinary, 2);
            let mut output = sample(&shape, dtype, Arrangement::nth(number), Values::Small, 3);
            let (storage, sum) = (output.storage_id(), &x + &y);
            x.binary_into(Binary::Add, &y, &mut output)?;
            assert_eq!(output, sum);
            output -= &y;
            assert_eq!(output, x);
            y.unary_into(Unary::Abs, output.view_mut()?)?;
            assert_eq!((output.storage_id(), output), (storage, y.abs()?.broadcast_to(shape)?));
        }
    }
    Ok(())
}

#[test]
fn a_refused_write_changes_nothing() {
    let mut a = array![1_u8, 2];
    let refusals = [
        a.try_add_assign(0.5),
        a.try_div_assign(2),
        a.try_add_assign(array![[1_u8], [2]]),
        a.try_add_assign(300),
        a.apply(Unary::Exp),
        a.fill(-1),
        a.set(0, 1.5),
    ];
    assert!(refusals.iter().all(Result::is_err));
    assert_eq!(a, array![1, 2]);
}

#[test]
fn parts_move_within_an_array() -> Result<()> {
    let mut a = NDArray::arange(0, 6, 1)?;
    a.copy_within(s![..-1], s![1..])?;
    assert_eq!(a, array![0, 0, 1, 2, 3, 4]);
    a.copy_within(s![4..;-1], s![..2])?;
    assert_eq!(a, array![4, 3, 1, 2, 3, 4]);
    let mut table = a.reshape([2, 3])?;
    table.swap_parts(s![.., 0], s![.., 2])?;
    assert_eq!(table, array![[1, 3, 4], [4, 3, 2]]);
    let (mut left, right) = table.view_mut()?.t().split_at(-1, 0)?;
    left *= &right;
    assert_eq!(table, array![[4, 12, 4], [8, 6, 2]]);

    let mut outside = [1.0, 2.0, 3.0, 4.0];
    ViewMut::from_slice(&mut outside, [2, 2])?.column_mut(1)?.assign(array![7, 8])?;
    assert_eq!(outside, [1.0, 7.0, 3.0, 8.0]);
    Ok(())
}

#[test]
fn threads_write_interleaved_parts() -> Result<()> {
    let mut table = NDArray::zeros([3000, 4], DType::U8)?;
    let columns = table.tads_mut(0)?;
    std::thread::scope(|scope| {
        for (step, mut column) in (1..).zip(columns) {
            scope.spawn(move || (0..50).for_each(|_| column += step));
        }
    });
    assert_eq!(table, array![50, 100, 150, 200].broadcast_to([3000, 4])?);
    Ok(())
}

/// Handles that share storage must behave like vectors that do not.
#[test]
fn random_shares_and_writes_match_a_model() -> Result<()> {
    let mut random = fastrand::Rng::with_seed(4);
    let start = NDArray::arange(0_i64, 36, 1)?.reshape([6, 6])?;
    let mut handles = vec![(start.to_vec::<i64>()?, start); 4];
    for step in 0..3000 {
        let (from, to) = (random.usize(..4), random.usize(..4));
        let (model, array) = handles[from].clone();
        let moved =
            |place: fn(usize, usize) -> usize| (0..36).map(|at| model[place(at / 6, at % 6)]).collect();
        match random.usize(..7) {
            0 => handles[to] = (moved(|i, j| j * 6 + i), array.t()),
            1 => handles[to] = (moved(|i, j| (5 - i) * 6 + j), array.slice(s![..;-1])?.clone()),
            2 => handles[to] = (moved(|_, j| 6 + j), array.row(1)?.broadcast_to([6, 6])?),
            3 => handles[to] = (model.iter().map(|x| x + 1).collect(), array + 1),
            4 => {
                handles[to].1.set([2, 3], step)?;
                handles[to].0[15] = step;
            }
            _ => {
                let (first, stride) = (random.usize(..6), random.usize(1..4));
                let items = [SliceItem::from(..), SliceItem::from(first..).step(stride)];
                handles[to].1.slice_mut(items)?.assign(array.slice(items)?)?;
                (0..36)
                    .filter(|at| at % 6 >= first && (at % 6 - first) % stride == 0)
                    .for_each(|at| handles[to].0[at] = model[at]);
            }
        }
        for (model, array) in &handles {
            assert_eq!(&array.to_vec::<i64>()?, model, "after step {step}");
        }
    }
    Ok(())
}

#[test]
fn a_source_may_have_extra_leading_axes_of_length_one() -> Result<()> {
    let mut a = array![[1, 2], [3, 4], [5, 6]];
    a.row_mut(0)?.assign(array![[[7, 8]]])?;
    a.copy_within(s![1..2], s![2])?;
    assert_eq!(a, array![[7, 8], [3, 4], [3, 4]]);
    assert!(a.row_mut(0)?.assign(array![[1], [2]]).is_err());
    assert!(a.row_mut(0)?.try_add_assign(array![[1, 2]]).is_err());
    Ok(())
}

#[test]
fn a_write_through_a_rearranged_view_reaches_the_array() -> Result<()> {
    macro_rules! check {
        ($($method:ident $arguments:tt),+) => {$({
            let positions = NDArray::arange(0_i64, 12, 1)?.reshape([3, 1, 4])?;
            let (named, mut a) = (positions.$method $arguments?, positions.zeros_like()?);
            a.view_mut()?.$method $arguments?.assign(&named + 1)?;
            assert_eq!(a, positions.isin(&named)?.select(&positions + 1, 0)?, stringify!($method));
        })+};
    }
    check!(reshape([2, 6]), flatten(), swap_axes(0, -1), move_axis(0, 2), expand_dims(1), squeeze(..));
    check!(reshape_in([3, 4], nd_array::Order::F), flip([0, 2]), diagonal(1, 0, 2));
    let message = array![[1, 2], [3, 4]].view_mut()?.t().flatten().unwrap_err().to_string();
    assert!(message.contains("needs a copy to have shape [4]"), "{message}");
    Ok(())
}

#[test]
fn chunks_cover_an_axis_and_go_to_threads() -> Result<()> {
    let mut a = NDArray::zeros([2, 5], DType::I32)?;
    let chunks = a.chunks_mut(2, -1)?;
    std::thread::scope(|scope| {
        for (number, mut chunk) in chunks.into_iter().enumerate() {
            scope.spawn(move || chunk += number + 1);
        }
    });
    assert_eq!(a, array![[1, 1, 2, 2, 3], [1, 1, 2, 2, 3]]);
    a.slice_at_mut(-1, 1)?.fill(7)?;
    a.tad_mut(0, 0)?.fill(8)?;
    assert_eq!(a, array![[8, 1, 2, 2, 7], [8, 1, 2, 2, 7]]);
    assert_eq!(a.chunks_mut(usize::MAX, 0)?.len(), 1);
    assert!(a.chunks_mut(0, 0).is_err() && a.chunks_mut(1, 2).is_err());
    Ok(())
}
