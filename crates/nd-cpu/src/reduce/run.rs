//! Folding one contiguous run, in an order that is the same for every instruction set.

use nd_buffer::Element;

/// Independent running values in a fold of floats. The number is the same for every instruction set, so the
/// order of additions is too.
pub const LANES: usize = 16;
/// Groups that are joined one after another. It bounds the rounding error of a sum.
const GROUPS_IN_A_ROW: usize = 32;
const PAGE: usize = 4096;

/// Maps the elements of a run, with their places, and joins the values in an order that vectorises.
#[inline(always)]
pub fn fold_run<T: Copy, L: Element>(
    run: &[T],
    identity: L,
    map: impl Fn(T, u32) -> L,
    join: impl Fn(L, L) -> L,
) -> L {
    let mut value = identity;
    let mut done = 0;
    // The compiler may reorder integer arithmetic by itself, but not that of floats.
    if const { L::DTYPE.is_inexact() } && run.len() >= LANES {
        let mut lanes = [identity; LANES];
        // Memory is fastest when it is read in several streams of a page or more, so the four parts of a long run's
        // groups come from its four quarters.
        let groups = run.len() / (4 * LANES);
        let (advance, gap) =
            if size_of_val(run) >= 4 * PAGE { (LANES, groups * LANES) } else { (4 * LANES, LANES) };
        let mut group = 0;
        while group < groups {
            let (mut recent, end) = ([identity; LANES], groups.min(group + GROUPS_IN_A_ROW));
            while group < end {
                let first = group * advance;
                // SAFETY: either way, the parts of all the groups cover the start of the run once.
                let part =
                    |part: usize| unsafe { &*run.as_ptr().add(first + part * gap).cast::<[T; LANES]>() };
                let parts = [part(0), part(1), part(2), part(3)];
                for (lane, value) in recent.iter_mut().enumerate() {
                    macro_rules! part {
                        ($part:literal) => {
                            map(parts[$part][lane], (first + $part * gap + lane) as u32)
                        };
                    }
                    *value = join(*value, join(join(part!(0), part!(1)), join(part!(2), part!(3))));
                }
                group += 1;
            }
            for (value, recent) in lanes.iter_mut().zip(recent) {
                *value = join(*value, recent);
            }
        }
        done = groups * 4 * LANES;
        for group in run[done..].as_chunks::<LANES>().0 {
            for (lane, value) in lanes.iter_mut().enumerate() {
                *value = join(*value, map(group[lane], (done + lane) as u32));
            }
            done += LANES;
        }
        // Hiding the lanes here keeps the narrow joins below from narrowing the loops above.
        value = join_lanes(std::hint::black_box(lanes), &join);
    }
    let mut place = done as u32;
    for &x in &run[done..] {
        value = join(value, map(x, place));
        place = place.wrapping_add(1);
    }
    value
}

/// The bits of [`fold_run`] for fewer than 64 floats, with less to set up.
#[inline(always)]
pub fn fold_few<T: Copy>(run: &[T], identity: T, join: impl Fn(T, T) -> T) -> T {
    let (groups, rest) = run.as_chunks::<LANES>();
    let mut lanes = [identity; LANES];
    for group in groups.iter().take(3) {
        (0..LANES).for_each(|lane| lanes[lane] = join(lanes[lane], group[lane]));
    }
    let value = if groups.is_empty() { identity } else { join_lanes(lanes, &join) };
    rest.iter().fold(value, |value, &x| join(value, x))
}

#[inline(always)]
fn join_lanes<L: Copy>(mut lanes: [L; LANES], join: impl Fn(L, L) -> L) -> L {
    for width in [8, 4, 2, 1] {
        for lane in 0..width {
            lanes[lane] = join(lanes[lane], lanes[lane + width]);
        }
    }
    lanes[0]
}
