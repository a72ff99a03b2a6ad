//! Modules: their names, state and modes.

use tenrec::nn::functional::{Attend, Conv, Recurrence};
use tenrec::nn::{
    self, BatchNorm, Conv2d, Dropout, Embedding, Flatten, Layer, Linear, MaxPool2d, Module, ReLU, Sequential,
    init,
};
use tenrec::optim::{Optimizer, Sgd, SgdOptions};
use tenrec::{DType, Device, Result, Tensor, io};

use crate::support::{assert_close, assert_exact, assert_fails, gpus, on_every_device, values};

fn network(device: &Device) -> Result<Sequential> {
    Ok(Sequential::new()
        .then(Conv2d::new(1, 4, 3, Conv::default(), false, device)?)
        .then(BatchNorm::new(4, Default::default(), device)?)
        .then(ReLU)
        .then(MaxPool2d(2.into()))
        .then(Dropout::new(0.25))
        .then(Flatten(1, -1))
        .then(Linear::new(16, 3, true, device)?))
}

fn names(module: &impl Module) -> String {
    module.named_parameters().into_iter().map(|(name, _)| name).collect::<Vec<_>>().join(" ")
}

#[test]
fn members_have_pytorchs_names() -> Result<()> {
    let net = network(&Device::cpu())?;
    assert_eq!(names(&net), "0.weight 1.weight 1.bias 6.weight 6.bias");
    assert!(
        ["1.running_mean", "1.running_var", "1.num_batches_tracked"]
            .iter()
            .all(|name| net.state_dict().contains_key(*name))
    );

    let gru = nn::GRU::new(2, 3, Recurrence { bidirectional: true, bias: false, ..Default::default() }, ())?;
    assert_eq!(names(&gru), "weight_ih_l0 weight_hh_l0 weight_ih_l0_reverse weight_hh_l0_reverse");
    assert_eq!(gru.forward(&Tensor::ones([5, 1, 2], ())?, None)?.0.shape(), [5, 1, 6]);

    let (attention, x) =
        (nn::MultiheadAttention::new(4, 2, Default::default(), ())?, Tensor::ones([3, 4], ())?);
    assert_eq!(names(&attention), "in_proj_weight in_proj_bias out_proj.weight out_proj.bias");
    assert_close(
        &attention.forward(&x, &x, &x, Attend::default())?.1.expect("they are needed"),
        &[1.0 / 3.0; 9],
        1e-6,
    );
    Ok(())
}

#[test]
fn a_trained_network_is_restored_from_its_file_even_when_quantised() -> Result<()> {
    on_every_device(|device| {
        let (mut net, x) = (network(device)?, Tensor::randn([4, 1, 6, 6], device)?);
        net.forward(&x)?.sum(..)?.backward()?;
        Sgd::new(net.parameters(), SgdOptions::default())?.step()?;
        assert_exact(&net.state_dict()["1.num_batches_tracked"], &[1]);
        net.eval();
        net.quantize(8)?;
        assert_eq!(names(&net), "0.weight 1.weight 1.bias 6.bias");

        let (mut file, mut copy) = (Vec::new(), network(device)?);
        io::save_safetensors(&net.state_dict(), &mut file, None)?;
        copy.eval();
        copy.quantize(8)?;
        copy.load_state_dict(&io::load_safetensors(&file[..], ())?)?;
        assert_exact(&copy.forward(&x)?, &values(&net.forward(&x)?)?);
        Ok(())
    })
}

#[test]
fn a_failed_load_lists_every_problem_and_changes_nothing() -> Result<()> {
    let net = network(&Device::cpu())?;
    let (before, mut state) = (values(&net.parameters()[0])?, network(&Device::cpu())?.state_dict());
    state.remove("1.bias");
    state.insert("stray".into(), Tensor::ones([1], ())?);
    assert_fails(
        net.load_state_dict(&state),
        "argument",
        "load_state_dict",
        "missing: 1.bias; unexpected: stray",
    );
    state.insert("6.bias".into(), Tensor::ones([4], ())?);
    assert_fails(
        net.load_state_dict_partly(&state),
        "shape",
        "load_state_dict",
        "6.bias is float32 [4], not float32 [3]",
    );
    assert_exact(&net.parameters()[0], &before);

    state.remove("6.bias");
    assert_eq!(net.load_state_dict_partly(&state)?.missing_keys, ["1.bias", "6.bias"]);
    assert_exact(&net.parameters()[0], &values(&state["0.weight"])?);
    Ok(())
}

#[test]
fn a_shared_weight_stays_shared_and_a_stale_optimiser_fails() -> Result<()> {
    struct Tied {
        table: Embedding,
        head: Linear,
    }
    nn::module!(Tied { table, head = "lm_head" });
    let table = Embedding::new(5, 3, None, ())?;
    let mut tied = Tied { head: Linear { weight: table.weight.clone(), bias: None, scales: None }, table };
    let mut stale = Sgd::new(tied.parameters(), SgdOptions::default())?;
    tied.to(DType::Float64)?;
    for gpu in gpus() {
        tied.to_device(gpu)?;
        assert_eq!(tied.head.weight.device(), gpu);
    }
    assert_eq!((names(&tied), tied.state_dict().len()), ("table.weight".into(), 2));
    assert!(tied.head.weight.requires_grad() && tied.head.weight.dtype() == DType::Float64);
    assert_fails(stale.step(), "argument", "SGD", "replaced");
    Ok(())
}

#[test]
fn initial_values_have_pytorchs_spread() -> Result<()> {
    let spread = |x: &Tensor| -> Result<_> { Tensor::stack(&[x.std(..)?, x.abs()?.max()?], 0) };
    let weight = Conv2d::new(16, 400, 5, Conv::default(), true, ())?.weight;
    assert_close(&(spread(&weight)? * 20)?, &[3f64.sqrt().recip(), 1.0], 0.01);
    assert_close(
        &(init::kaiming_normal_(&weight, Default::default(), None)?.std(..)? * 20)?,
        &[2f64.sqrt()],
        0.01,
    );
    assert_close(
        &(spread(&init::xavier_uniform_(&weight, 1.0, None)?)? * 5200f64.sqrt())?,
        &[1.0, 3f64.sqrt()],
        0.01,
    );
    assert_close(&spread(&init::trunc_normal_(&weight, Default::default(), None)?)?, &[0.8796, 2.0], 0.01);
    assert!(weight.is_leaf() && weight.requires_grad());
    Ok(())
}
