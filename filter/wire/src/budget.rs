//! The count of bytes that one worker holds.

use std::{cell::Cell, rc::Rc};

use crate::Fault;

/// Clones share one count.
#[derive(Clone, Debug, Default)]
pub struct Budget(Rc<Cell<usize>>);

/// One buffer's part of a budget, given back on drop.
#[derive(Debug)]
pub(crate) struct Lease {
    budget: Budget,
    cap: usize,
    size: usize,
}

impl Budget {
    pub fn held(&self) -> usize {
        self.0.get()
    }

    pub(crate) fn lease(&self, cap: usize) -> Lease {
        Lease { budget: self.clone(), cap, size: 0 }
    }
}

impl Lease {
    pub fn resize(&mut self, size: usize) -> Result<(), Fault> {
        let total = (self.budget.held() - self.size).saturating_add(size);
        if size > self.size && total > self.cap {
            return Err(Fault::Full(self.cap));
        }
        self.budget.0.set(total);
        self.size = size;
        Ok(())
    }

    pub fn release(&mut self) {
        self.budget.0.set(self.budget.held() - std::mem::take(&mut self.size));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.release();
    }
}
