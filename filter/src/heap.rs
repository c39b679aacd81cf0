//! The allocator: the standard one, behind short lists of small freed blocks.
//!
//! A request takes dozens of small blocks, and the next one takes the same again. Envoy's own work has emptied
//! the processor's caches by then, so the little code that runs here matters more than its cleverness.

#![expect(unsafe_code, reason = "an allocator has no safe form")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    ptr,
};

/// The step between sizes of block, and the alignment of each.
const STEP: usize = 8;
const LARGEST: usize = 1024;
/// For each size. It bounds what the lists keep at about 1 MiB.
const MOST_KEPT: u32 = 16;

#[global_allocator]
static HEAP: Heap = Heap;

thread_local! {
    /// By size in steps. Each block holds the address of the next.
    static LISTS: [List; LARGEST / STEP + 1] =
        const { [const { List { first: Cell::new(ptr::null_mut()), length: Cell::new(0) } }; _] };
}

struct List {
    first: Cell<*mut u8>,
    length: Cell<u32>,
}

struct Heap;

/// What the standard allocator is asked for. Equal for all the layouts that share a list.
#[inline(always)]
fn rounded(layout: Layout) -> Layout {
    let size = (layout.size() + STEP - 1) & !(STEP - 1);
    Layout::from_size_align(size, layout.align().max(STEP)).unwrap_or(layout)
}

#[inline(always)]
fn with_list<T>(block: Layout, work: impl FnOnce(&List) -> Option<T>) -> Option<T> {
    LISTS.with(|lists| lists.get(block.size() / STEP).filter(|_| block.align() == STEP).and_then(work))
}

// SAFETY: every block comes from `System` with its rounded layout, and goes back to it with the same. A list holds only
// freed blocks of one rounded layout, each large enough and aligned for an address.
unsafe impl GlobalAlloc for Heap {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let kept = with_list(rounded(layout), |list| {
            let block = Some(list.first.get()).filter(|block| !block.is_null())?;
            list.first.set(unsafe { block.cast::<*mut u8>().read() });
            list.length.set(list.length.get() - 1);
            Some(block)
        });
        kept.unwrap_or_else(|| unsafe { System.alloc(rounded(layout)) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let kept = with_list(rounded(layout), |list| {
            (list.length.get() < MOST_KEPT).then(|| {
                unsafe { block.cast::<*mut u8>().write(list.first.replace(block)) };
                list.length.set(list.length.get() + 1);
            })
        });
        kept.unwrap_or_else(|| unsafe { System.dealloc(block, rounded(layout)) });
    }

    #[inline(never)]
    unsafe fn realloc(&self, block: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // The caller promises a size that is valid with this alignment.
        let new = unsafe { Layout::from_size_align_unchecked(size, old.align()) };
        if size > LARGEST {
            return unsafe { System.realloc(block, rounded(old), rounded(new).size()) };
        }
        let moved = unsafe { self.alloc(new) };
        if !moved.is_null() {
            unsafe {
                moved.copy_from_nonoverlapping(block, size.min(old.size()));
                self.dealloc(block, old);
            }
        }
        moved
    }
}
