//! A list whose copies share the parts that neither changes.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

const PAGE: usize = 64;

#[derive(Default)]
pub(super) struct Pages<T> {
    full: Vec<Rc<Vec<T>>>,
    /// Not shared, since most changes are to what is new.
    last: Vec<T>,
}

impl<T: Clone> Clone for Pages<T> {
    fn clone(&self) -> Self {
        Self { full: self.full.clone(), last: self.last.clone() }
    }

    /// Leaves alone the pages that the two already share, which are nearly all.
    fn clone_from(&mut self, source: &Self) {
        self.full.truncate(source.full.len());
        for (own, wanted) in self.full.iter_mut().zip(&source.full) {
            if !Rc::ptr_eq(own, wanted) {
                own.clone_from(wanted);
            }
        }
        self.full.extend_from_slice(&source.full[self.full.len()..]);
        self.last.clone_from(&source.last);
    }
}

impl<T> Pages<T> {
    pub(super) fn len(&self) -> usize {
        self.full.len() * PAGE + self.last.len()
    }

    pub(super) fn full_pages(&self) -> usize {
        self.full.len()
    }

    pub(super) fn push(&mut self, item: T) {
        self.last.push(item);
        if self.last.len() == PAGE {
            self.full.push(Rc::new(std::mem::replace(&mut self.last, Vec::with_capacity(PAGE))));
        }
    }
}

impl<T> Index<usize> for Pages<T> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.full.get(index / PAGE).map_or(&self.last, |page| page)[index % PAGE]
    }
}

impl<T: Clone> IndexMut<usize> for Pages<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.full.get_mut(index / PAGE).map_or(&mut self.last, Rc::make_mut)[index % PAGE]
    }
}
