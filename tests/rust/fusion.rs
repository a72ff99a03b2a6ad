//! Random programs, which the engine is free to fuse, against an interpreter that does one step at a time.
//! All values are small whole numbers, so the two must agree exactly.

use fastrand::Rng;
use tenrec::{DType, Device, Reduce, Result, Tensor};

use crate::support::{assert_exact, floats, lanes, on_every_device, tensor};

/// A square matrix, with where the interpreter keeps each of its elements. Views share addresses.
#[derive(Clone)]
struct Variable {
    tensor: Tensor,
    addresses: Vec<usize>,
}

struct Program {
    side: usize,
    memory: Vec<f64>,
    variables: Vec<Variable>,
    rng: Rng,
}

type Binary = (fn(&Tensor, &Tensor) -> Result<Tensor>, fn(f64, f64) -> f64);

const BINARY: &[Binary] = &[
    (|a, b| a + b, |a, b| a + b),
    (|a, b| a - b, |a, b| a - b),
    (|a, b| a * b, |a, b| a * b),
    (|a, b| a.maximum(b), f64::max),
    (|a, b| a.relu()? - b.abs(), |a, b| a.max(0.0) - b.abs()),
    (|a, b| (a * 0.25)?.floor()? + b, |a, b| (a * 0.25).floor() + b),
    (|a, b| Tensor::r#where(&a.lt(b)?, a, 3), |a, b| if a < b { a } else { 3.0 }),
    (|a, b| (a.to(DType::Int8)? * b.gt(0))? * 1.0, |a, b| if b > 0.0 { a } else { 0.0 }),
    (|a, b| (a.to(DType::Int64)? ^ b.to(DType::Int16))? * 1.0, |a, b| (a as i64 ^ b as i64) as f64),
    (|a, b| a.to(DType::Float16)? - b, |a, b| a - b),
];

impl Program {
    fn new(seed: u64, side: usize, device: &Device) -> Result<Self> {
        let mut program = Self { side, memory: Vec::new(), variables: Vec::new(), rng: Rng::with_seed(seed) };
        for _ in 0..4 {
            let data: Vec<f64> = (0..side * side).map(|_| program.rng.i32(-9..10).into()).collect();
            program.define(tensor(&data, [side, side], DType::Float32, device), data)?;
        }
        Ok(program)
    }

    fn grid<T>(&self, at: impl Fn(usize, usize) -> T) -> Vec<T> {
        (0..self.side * self.side).map(|n| at(n / self.side, n % self.side)).collect()
    }

    fn read(&self, variable: &Variable) -> Vec<f64> {
        variable.addresses.iter().map(|&address| self.memory[address]).collect()
    }

    /// Mostly a recent variable, so that chains grow long.
    fn choose(&mut self) -> Variable {
        let count = self.variables.len();
        let first = if self.rng.bool() { count - 2 } else { 0 };
        self.variables[self.rng.usize(first..count)].clone()
    }

    /// Adds a variable with a storage of its own, brought back to small numbers if need be.
    fn define(&mut self, mut tensor: Tensor, mut data: Vec<f64>) -> Result<()> {
        if data.iter().any(|value| value.abs() > 100.0) {
            tensor = tensor.fmod(19)?;
            data.iter_mut().for_each(|value| *value %= 19.0);
        }
        let addresses = (self.memory.len()..).take(data.len()).collect();
        self.memory.extend(data);
        self.variables.push(Variable { tensor, addresses });
        Ok(())
    }

    fn view(&mut self, tensor: Tensor, of: &Variable, at: impl Fn(usize, usize) -> usize) {
        self.variables.push(Variable { tensor, addresses: self.grid(|i, j| of.addresses[at(i, j)]) });
    }

    fn step(&mut self) -> Result<()> {
        let (a, b, n) = (self.choose(), self.choose(), self.side);
        let (x, y, line) = (self.read(&a), self.read(&b), self.rng.usize(..n));
        let writable = !a.tensor.stride().contains(&0);
        match self.rng.usize(..18) {
            0 => self.view(a.tensor.t()?, &a, |i, j| j * n + i),
            1 => self.view(a.tensor.get((.., "::-1"))?, &a, |i, j| i * n + n - 1 - j),
            2 => self.view(a.tensor.select(0, line as isize)?.expand([n, n])?, &a, |_, j| line * n + j),
            3 => {
                let shuffled = a.tensor.reshape([2, n / 2, n])?.transpose(0, 1)?.reshape([n, n])?;
                self.define(shuffled.copy()?, self.grid(|i, j| x[(i % 2 * n / 2 + i / 2) * n + j]))?;
            }
            4 => {
                let data = self.grid(|i, j| (0..n).map(|k| x[i * n + k] * y[k * n + j]).sum());
                self.define(a.tensor.matmul(&b.tensor)?, data)?;
            }
            5 => {
                let data = self.grid(|i, j| x[i * n..][..n].iter().sum::<f64>() - y[i * n + j]);
                self.define((a.tensor.sum(Reduce::keeping(1))? - &b.tensor)?, data)?;
            }
            6 => {
                let data =
                    self.grid(|i, j| (0..n).map(|k| x[k * n + j]).fold(f64::MIN, f64::max) + y[i * n + j]);
                self.define((a.tensor.amax(0)? + &b.tensor)?, data)?;
            }
            7 if writable => {
                a.tensor.minimum_(&b.tensor)?;
                (0..n * n).for_each(|at| self.memory[a.addresses[at]] = x[at].min(y[at]));
            }
            8 if writable => {
                a.tensor.set(line as isize.., -b.tensor.narrow(0, 0, n - line)?)?;
                (line * n..n * n).for_each(|at| self.memory[a.addresses[at]] = -y[at - line * n]);
            }
            9 if line % 2 == 0 => assert_exact(&a.tensor, &x),
            _ => {
                let (operation, reference) = BINARY[self.rng.usize(..BINARY.len())];
                let data = x.iter().zip(&y).map(|(&x, &y)| reference(x, y)).collect();
                self.define(operation(&a.tensor, &b.tensor)?, data)?;
            }
        }
        Ok(())
    }

    fn run(mut self, steps: usize) -> Result<()> {
        for _ in 0..steps {
            self.step()?;
            // A result that nothing else holds may be fused away, or have its buffer reused.
            if self.variables.len() > 6 {
                self.variables.remove(self.rng.usize(..self.variables.len() - 1));
            }
        }
        self.variables.iter().rev().for_each(|variable| assert_exact(&variable.tensor, &self.read(variable)));
        Ok(())
    }
}

#[test]
fn random_programs_match_an_interpreter() -> Result<()> {
    for seed in 0..400 {
        // The CPU computes up to 1024 elements at once, and defers more.
        let side = [6, 34, 50][seed % 3];
        let devices = if seed < 12 { lanes(seed) } else { vec![Device::cpu()] };
        for device in devices {
            println!("seed {seed} on the {device}");
            Program::new(seed as u64, side, &device)?.run(30)?;
        }
    }
    Ok(())
}

#[test]
fn an_expression_may_have_more_inputs_than_a_shader_can_bind() -> Result<()> {
    on_every_device(|device| {
        let term = |k: i32| floats(&(0..1500).map(|n| f64::from(n * k)).collect::<Vec<_>>(), device);
        let total = (2..=20).try_fold(term(1), |total, k| total + term(k))?;
        assert_exact(&total, &(0..1500).map(|n| n * 210).collect::<Vec<_>>());
        Ok(())
    })
}

#[test]
fn a_chain_may_be_deeper_than_one_kernel_holds() -> Result<()> {
    on_every_device(|device| {
        let start = Tensor::arange(0, 1500, 1, (DType::Int32, device))?;
        let end = (0..150).try_fold(start, |x, k| (&x * 3)? + (&x ^ k))?;
        let expected = |n| (0..150).fold(n, |x: i32, k| x.wrapping_mul(3).wrapping_add(x ^ k));
        assert_exact(&end, &(0..1500).map(expected).collect::<Vec<_>>());
        Ok(())
    })
}

#[test]
fn pending_work_sees_its_inputs_as_they_were() -> Result<()> {
    on_every_device(|device| {
        let x = tensor(&[2.0; 1600], [40, 40], DType::Float32, device);
        let (doubled, corner, product) = ((&x * 2)?, (x.get((0, ..2))? + 1)?, x.matmul(&x)?);
        x.set(0, 7)?;
        assert_exact(&doubled, &[4; 1600]);
        assert_exact(&corner, &[3, 3]);
        assert_exact(&product, &[160; 1600]);
        assert_exact(&x.get((..2, 0))?, &[7, 2]);
        Ok(())
    })
}
