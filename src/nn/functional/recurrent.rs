//! Recurrent networks.

use super::{dropout, linear};
use crate::Tensor;
use crate::error::{Result, TryVec, ensure, named};

/// How the layers of an [`lstm`] or a [`gru`] are arranged.
#[derive(Clone, Copy, Debug)]
pub struct Recurrence {
    /// How many are stacked.
    pub num_layers: usize,
    /// Whether they have biases.
    pub bias: bool,
    /// Whether the batch comes before the sequence.
    pub batch_first: bool,
    /// The probability of dropping each output of each layer but the last.
    pub dropout: f64,
    /// Whether each also runs backwards, with weights of its own.
    pub bidirectional: bool,
    /// For an LSTM, the size that its hidden state is projected to, or zero for none.
    pub proj_size: usize,
}

impl Default for Recurrence {
    fn default() -> Self {
        Self {
            num_layers: 1,
            bias: true,
            batch_first: false,
            dropout: 0.0,
            bidirectional: false,
            proj_size: 0,
        }
    }
}

impl Recurrence {
    pub(crate) fn directions(self) -> usize {
        1 + usize::from(self.bidirectional)
    }

    /// The names of the weights of one direction of one layer, in order.
    pub(crate) fn names(self) -> Vec<&'static str> {
        let (biases, projection) =
            (self.bias.then_some(["bias_ih", "bias_hh"]), (self.proj_size > 0).then_some("weight_hr"));
        ["weight_ih", "weight_hh"].into_iter().chain(biases.into_iter().flatten()).chain(projection).collect()
    }
}

/// Runs long short-term memory layers over a sequence. It gives the last layer's outputs, and each layer's final hidden
/// and cell states. `weights` are in the order of PyTorch's parameters.
pub fn lstm(
    input: &Tensor,
    hx: Option<[&Tensor; 2]>,
    weights: &[Tensor],
    options: Recurrence,
) -> Result<(Tensor, [Tensor; 2])> {
    let cell: Cell = |from_input, from_hidden, states, projection| {
        let gates = (from_input + from_hidden)?.chunk(4, 1)?;
        let cell = (gates[1].sigmoid()? * &states[1] + (gates[0].sigmoid()? * gates[2].tanh())?)?;
        let hidden = (gates[3].sigmoid()? * cell.tanh())?;
        Ok(vec![projection.iter().try_fold(hidden, |hidden, weight| linear(&hidden, weight, None))?, cell])
    };
    let (output, states) = recur("lstm", input, &[0, 1].map(|n| Some(hx?[n])), weights, options, cell)?;
    Ok((output, [0, 1].map(|n| states[n].clone())))
}

/// Runs gated recurrent layers over a sequence. It gives the last layer's outputs, and each layer's final hidden state.
/// `weights` are in the order of PyTorch's parameters.
pub fn gru(
    input: &Tensor,
    hx: Option<&Tensor>,
    weights: &[Tensor],
    options: Recurrence,
) -> Result<(Tensor, Tensor)> {
    ensure!(options.proj_size == 0, Argument, "gru", "only an LSTM can project its state");
    let cell: Cell = |from_input, from_hidden, states, _| {
        let (own, earlier) = (from_input.chunk(3, 1)?, from_hidden.chunk(3, 1)?);
        let [reset, update] = [0, 1].map(|gate| (&own[gate] + &earlier[gate])?.sigmoid());
        let candidate = (&own[2] + reset * &earlier[2])?.tanh()?;
        Ok(vec![((&states[0] - &candidate)? * update + candidate)?])
    };
    let (output, states) = recur("gru", input, &[hx], weights, options, cell)?;
    Ok((output, states[0].clone()))
}

/// The next states, from the gates' shares from the input and from the hidden state, the states, and any projection.
type Cell = fn(&Tensor, &Tensor, &[Tensor], Option<&Tensor>) -> Result<Vec<Tensor>>;

/// `initial` has a place for each state, of which the first is the hidden one.
fn recur(
    op: &'static str,
    input: &Tensor,
    initial: &[Option<&Tensor>],
    weights: &[Tensor],
    options: Recurrence,
    cell: Cell,
) -> Result<(Tensor, Vec<Tensor>)> {
    let (each, runs, gates) =
        (options.names().len(), options.num_layers.saturating_mul(options.directions()), initial.len() + 2);
    ensure!(
        runs > 0 && weights.len() == runs.saturating_mul(each),
        Argument,
        op,
        "{} weights do not make {runs} sets of {each}",
        weights.len()
    );
    let (own, batched) = (input.shape(), input.ndim() == 3);
    ensure!(
        matches!(own.len(), 2 | 3),
        Shape,
        op,
        "the input must have 3 dimensions, or 2 with no batch, but has shape {own:?}"
    );
    for set in weights.chunks(each) {
        let fits = set[1].ndim() == 2
            && set[1].shape()[0] > 0
            && set[1].shape()[0].is_multiple_of(gates)
            && set[0].shape().first() == set[1].shape().first();
        ensure!(
            fits,
            Shape,
            op,
            "weights of shapes {:?} and {:?} do not hold {gates} gates",
            set[0].shape(),
            set[1].shape()
        );
    }
    let swapped = |x: Tensor| if batched && options.batch_first { x.transpose(0, 1) } else { Ok(x) };
    let with_batch = |x: &Tensor| if batched { Ok(x.clone()) } else { x.unsqueeze(1) };
    let without_batch = |x: Tensor| if batched { Ok(x) } else { x.squeeze(1) };
    named(op, || {
        let mut sequence = swapped(with_batch(input)?)?;
        let (batch, sizes) = (sequence.shape()[1], [weights[1].shape()[1], weights[1].shape()[0] / gates]);
        ensure!(sequence.shape()[0] > 0, Shape, op, "the sequence is empty, in an input of shape {own:?}");
        let initial = initial.iter().zip(sizes).map(|(given, size)| {
            let shape = [runs, batch, size];
            let Some(given) = given else {
                return Tensor::zeros(shape, (input.dtype(), input.device()));
            };
            let expected = if batched { shape.to_vec() } else { vec![runs, size] };
            ensure!(
                given.shape() == expected,
                Shape,
                op,
                "an initial state has shape {:?}, where {expected:?} is needed",
                given.shape()
            );
            with_batch(given)
        });
        let initial = initial.try_vec()?;
        let mut finals = Vec::new();
        for (layer, sets) in weights.chunks(each * options.directions()).enumerate() {
            let (input, mut outputs) = (dropout(&sequence, options.dropout, layer > 0, None)?, Vec::new());
            for (direction, set) in sets.chunks(each).enumerate() {
                let states = initial.iter().map(|all| all.select(0, finals.len() as isize)).try_vec()?;
                let (output, states) = sweep(&input, states, set, options, direction == 1, cell)?;
                outputs.push(output);
                finals.push(states);
            }
            sequence = if options.bidirectional { Tensor::cat(&outputs, 2)? } else { outputs.remove(0) };
        }
        let stacked = |n: usize| {
            let states: Vec<_> = finals.iter().map(|states| states[n].clone()).collect();
            without_batch(Tensor::stack(&states, 0)?)
        };
        let finals = (0..initial.len()).map(stacked).try_vec()?;
        Ok((without_batch(swapped(sequence)?)?, finals))
    })
}

/// One direction of one layer. The input's share of the gates is one product for the whole sequence.
fn sweep(
    input: &Tensor,
    mut states: Vec<Tensor>,
    weights: &[Tensor],
    options: Recurrence,
    backwards: bool,
    cell: Cell,
) -> Result<(Tensor, Vec<Tensor>)> {
    let bias = |index: usize| options.bias.then(|| &weights[index]);
    let projection = weights.last().filter(|_| options.proj_size > 0);
    let mut steps = linear(input, &weights[0], bias(2))?.unbind(0)?;
    for time in 0..steps.len() {
        let index = if backwards { steps.len() - 1 - time } else { time };
        states = cell(&steps[index], &linear(&states[0], &weights[1], bias(3))?, &states, projection)?;
        // Left pending, a state would be computed again for each later step, in a kernel of another form.
        crate::engine::compute(&states.iter().map(Tensor::value).collect::<Vec<_>>())?;
        steps[index] = states[0].clone();
    }
    Ok((Tensor::stack(&steps, 0)?, states))
}
