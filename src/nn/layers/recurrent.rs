//! Recurrent layers.

use super::scattered;
use crate::error::{Result, TryVec, ensure, named};
use crate::nn::functional::{self as F, Recurrence};
use crate::nn::{Item, ItemMut, Member, Module, Training};
use crate::{Create, Tensor};

const MOST_LAYERS: usize = 1 << 12;

/// Every weight, in order, for cells of so many `gates`.
fn weights(
    op: &'static str,
    [inputs, hidden]: [usize; 2],
    gates: usize,
    options: Recurrence,
    create: &Create,
) -> Result<Vec<Tensor>> {
    let Recurrence { num_layers, dropout, proj_size, .. } = options;
    ensure!(
        hidden > 0 && (1..=MOST_LAYERS).contains(&num_layers),
        Argument,
        op,
        "it needs a hidden size and 1 to {MOST_LAYERS} layers, not {hidden} and {num_layers}"
    );
    F::check_probability(op, dropout)?;
    ensure!(
        proj_size < if gates == 4 { hidden } else { 1 },
        Argument,
        op,
        "only an LSTM can project its state, and to fewer than its {hidden} features"
    );
    let (state, rows) = (if proj_size > 0 { proj_size } else { hidden }, hidden.saturating_mul(gates));
    let shapes = (0..num_layers * options.directions()).flat_map(|run| {
        options.names().into_iter().map(move |name| match name {
            "weight_ih" => {
                vec![rows, if run < options.directions() { inputs } else { state * options.directions() }]
            }
            "weight_hh" => vec![rows, state],
            "weight_hr" => vec![state, hidden],
            _ => vec![rows],
        })
    });
    named(op, || shapes.map(|shape| scattered(&shape, hidden, create)).try_vec())
}

macro_rules! recurrent {
    ($($name:ident = $function:ident($gates:literal, $given:ty) -> $state:ty;)*) => {$(
        #[doc = concat!("[`F::", stringify!($function), "`] with its own weights.")]
        #[derive(Clone, Debug)]
        pub struct $name {
            /// The weights in PyTorch's order, which are saved under its names, such as `weight_ih_l0`.
            pub weights: Vec<Tensor>,
            /// How its layers are arranged.
            pub options: Recurrence,
            /// Whether it drops outputs.
            pub training: Training,
        }

        impl $name {
            /// A layer with random parameters.
            pub fn new(input_size: usize, hidden_size: usize, options: Recurrence, create: impl Into<Create>) -> Result<Self> {
                let weights = weights(stringify!($name), [input_size, hidden_size], $gates, options, &create.into())?;
                Ok(Self { weights, options, training: Training::default() })
            }

            /// The last layer's outputs and each layer's final state, from an initial one that is by default zeros.
            pub fn forward(&self, input: &Tensor, hx: Option<$given>) -> Result<(Tensor, $state)> {
                let dropout = if self.training.0 { self.options.dropout } else { 0.0 };
                F::$function(input, hx, &self.weights, Recurrence { dropout, ..self.options })
            }
        }

        impl Module for $name {}

        impl Member for $name {
            fn visit(&self, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
                visit_weights(&self.weights, self.options, path, visitor);
            }

            fn visit_mut(&mut self, visitor: &mut dyn FnMut(ItemMut)) {
                self.weights.visit_mut(visitor);
                self.training.visit_mut(visitor);
            }
        }
    )*};
}

recurrent! {
    LSTM = lstm(4, [&Tensor; 2]) -> [Tensor; 2];
    GRU = gru(3, &Tensor) -> Tensor;
}

fn visit_weights(weights: &[Tensor], options: Recurrence, path: &str, visitor: &mut dyn FnMut(&str, Item)) {
    let names = options.names();
    for (run, set) in weights.chunks(names.len()).enumerate() {
        let (layer, suffix) = (run / options.directions(), ["", "_reverse"][run % options.directions()]);
        set.iter()
            .zip(&names)
            .for_each(|(weight, name)| weight.visit_as(path, &format!("{name}_l{layer}{suffix}"), visitor));
    }
}
