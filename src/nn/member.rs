//! What a module is made of, and how that is walked.

use std::ops::Deref;

use super::Linear;
use crate::Tensor;

/// A tensor that a module saves and moves with its parameters, but does not learn.
#[derive(Clone, Debug)]
pub struct Buffer(pub Tensor);

impl Deref for Buffer {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0
    }
}

/// Whether a module is training. [`Module::train`](super::Module::train) sets it, and it starts as true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Training(pub bool);

impl Default for Training {
    fn default() -> Self {
        Self(true)
    }
}

/// A tensor within a module.
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    /// One that it learns.
    Parameter(&'a Tensor),
    /// One that it only keeps.
    Buffer(&'a Tensor),
}

/// Something within a module that can be replaced.
#[derive(Debug)]
#[non_exhaustive]
pub enum ItemMut<'a> {
    /// A parameter or a buffer.
    Tensor(&'a mut Tensor),
    /// A mode.
    Training(&'a mut Training),
    /// A linear layer, which comes before its own tensors.
    Linear(&'a mut Linear),
}

/// A field of a module: a [`Tensor`], which is a parameter, a [`Buffer`], a [`Training`], another module, or an
/// `Option`, `Box`, `Vec` or array of them. [`module!`](super::module!) implements it.
pub trait Member {
    /// Shows each tensor, with its dotted name below `path`.
    fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item));

    /// Shows each thing that can be replaced.
    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut));

    /// Visits it as the field `name` of the module at `path`.
    fn visit_as(&self, path: &str, name: &str, visitor: &mut dyn FnMut(&str, Item)) {
        self.visit(&[path, if path.is_empty() { "" } else { "." }, name].concat(), visitor);
    }
}

/// Makes a struct a [`Module`](crate::nn::Module), from the fields that hold its layers and tensors.
///
/// A field is saved under its own name, or under another: `module!(Block { dense, norm = "LayerNorm" })`.
#[doc(hidden)]
#[macro_export]
macro_rules! nn_module {
    ($type:ty { $($field:ident $(= $name:literal)?),* $(,)? }) => {
        impl $crate::nn::Module for $type {}

        #[allow(unused_variables, reason = "a module may have no members")]
        impl $crate::nn::Member for $type {
            fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, $crate::nn::Item)) {
                $($crate::nn::Member::visit_as(&self.$field, path, [$($name,)? stringify!($field)][0], visitor);)*
            }

            fn visit_mut(&mut self, visitor: &mut dyn FnMut($crate::nn::ItemMut)) {
                $($crate::nn::Member::visit_mut(&mut self.$field, visitor);)*
            }
        }
    };
}

impl Member for Tensor {
    fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
        visitor(path, Item::Parameter(self));
    }

    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
        visitor(ItemMut::Tensor(self));
    }
}

impl Member for Buffer {
    fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
        visitor(path, Item::Buffer(self));
    }

    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
        self.0.visit_mut(visitor);
    }
}

impl Member for Training {
    fn visit(&self, _: &str, _: &mut dyn FnMut(&str, Item)) {}

    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
        visitor(ItemMut::Training(self));
    }
}

impl<M: Member> Member for Option<M> {
    fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
        self.iter().for_each(|member| member.visit(path, visitor));
    }

    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
        self.iter_mut().for_each(|member| member.visit_mut(visitor));
    }
}

impl<M: Member + ?Sized> Member for Box<M> {
    fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
        (**self).visit(path, visitor);
    }

    fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
        (**self).visit_mut(visitor);
    }
}

/// Lists are numbered, as a `ModuleList` is.
macro_rules! lists {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<M: Member, $($generics)*> Member for $type {
            fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
                self.iter().enumerate().for_each(|(index, member)| member.visit_as(path, &index.to_string(), visitor));
            }

            fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
                self.iter_mut().for_each(|member| member.visit_mut(visitor));
            }
        }
    )*};
}

lists!([] Vec<M>, [const N: usize] [M; N]);
