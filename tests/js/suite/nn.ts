import {
  dispose,
  io,
  manualSeed,
  nn,
  noGrad,
  ones,
  optim,
  randn,
  scope,
  stats,
  Tensor,
  tensor,
  zeros,
} from 'tenrec';
import { holds, near, ok, same, throws } from './support.ts';

const LAYERS = new URL('../../fixtures/networks/layers.safetensors', import.meta.url);

/** The tensors under a prefix, by the rest of their names. */
const under = (tensors, prefix) =>
  Object.fromEntries(
    Object.entries(tensors).flatMap(([name, value]) =>
      name.startsWith(prefix) ? [[name.slice(prefix.length), value]] : [],
    ),
  );

async function compare(what, actual, expected) {
  same([what, Object.keys(actual).sort()], [what, Object.keys(expected).sort()]);
  for (const [name, wanted] of Object.entries(expected)) {
    same([what, name, actual[name].shape], [what, name, wanted.shape]);
    await near(actual[name].float(), await wanted.float().data(), 2e-5).catch((error) =>
      ok(false, `${what} ${name}: ${error.message}`),
    );
  }
}

class Net extends nn.Module {
  scale = new nn.Parameter(ones([2]));
  blocks = [new nn.Linear(2, 2), new nn.Sequential({ norm: new nn.BatchNorm1d(2), drop: new nn.Dropout() })];
  heads = new nn.ModuleList([new nn.Linear(2, 1, false)]);

  constructor() {
    super();
    this.registerBuffer('offset', zeros([2]));
    this.registerBuffer('scratch', zeros([2]), { persistent: false });
  }

  forward(x) {
    return this.heads[0].forward(
      this.blocks.reduce((y, block) => block.forward(y), x.mul(this.scale).add(this.offset)),
    );
  }
}

const cases = {
  async 'a step that is appended to named ones comes last'() {
    const model = new nn.Sequential({ first: new nn.Hardtanh(-3, -2) }).append(new nn.ReLU());
    await holds(model.forward(tensor([1])), [0]);
  },

  async "each layer has PyTorch's names, results and gradients"() {
    const [tensors, metadata] = [await io.loadSafetensors(LAYERS), await io.loadMetadata(LAYERS)];
    for (const [index, [name, args, options, call]] of JSON.parse(metadata.cases).entries()) {
      const part = (kind) => under(tensors, `${index}/${kind}/`);
      const layer = new nn[name](...args, options);
      layer.loadStateDict(part('before'));
      const inputs = Object.values(part('input')).map((input, place) =>
        input.requiresGrad_(place in part('inputGrad')),
      );
      const rest = name === 'MultiheadAttention' ? [{ ...call, ...part('call') }] : [];
      const outputs = [layer.forward(...inputs, ...rest)].flat(2).filter(Boolean);
      await compare(`${name} output`, { ...outputs }, part('output'));
      outputs
        .map((output) => output.sin().sum())
        .reduce((total, term) => total.add(term))
        .backward();
      const gradients = (pairs) =>
        Object.fromEntries(pairs.filter(([, leaf]) => leaf.grad).map(([key, leaf]) => [key, leaf.grad]));
      await compare(`${name} input gradient`, gradients([...inputs.entries()]), part('inputGrad'));
      await compare(`${name} gradient`, gradients(layer.namedParameters()), part('grad'));
      await compare(`${name} buffer`, Object.fromEntries(layer.namedBuffers()), part('after'));
    }
  },

  'a module finds its members, and names them as PyTorch does'() {
    const net = new Net();
    const parameters = [
      'scale',
      'blocks.0.weight',
      'blocks.0.bias',
      'blocks.1.norm.weight',
      'blocks.1.norm.bias',
      'heads.0.weight',
    ];
    same(
      net.namedParameters().map(([name]) => name),
      parameters,
    );
    const buffers = [
      'offset',
      ...['running_mean', 'running_var', 'num_batches_tracked'].map((name) => `blocks.1.norm.${name}`),
    ];
    same(Object.keys(net.stateDict()).sort(), [...parameters, ...buffers].sort());
    ok(net.parameters()[0] === net.scale && net.scale instanceof nn.Parameter && net.scale instanceof Tensor);
    same(
      [net.heads.length, net.heads[0].inFeatures, net.heads[0].bias, net.children().length],
      [1, 2, null, 3],
    );
    net.eval().requiresGrad_(false);
    ok(net.modules().every((module) => !module.training) && !net.forward(ones([1, 2])).requiresGrad);
  },

  async "a module's tensors survive scopes, and go when it is disposed of"() {
    const net = scope(() => [new Net()])[0];
    scope(() => {
      net.offset = net.offset.add(1);
    });
    dispose(net.parameters(), net.stateDict(), net.buffers());
    await holds(net.offset, [1, 1]);
    await net.forward(randn([3, 2])).ready();

    const large = new nn.Linear(512, 512);
    await large.weight.ready();
    const before = stats().bytesInUse;
    large.dispose();
    ok(before - stats().bytesInUse >= 4 * 512 * 512);
    throws(() => large.forward(ones([512])), 'disposed');
  },

  async 'a failed load lists every problem and changes nothing'() {
    const net = new Net();
    const { offset, ...state } = { ...new Net().stateDict(), scale: tensor([5, 6]), stray: ones([1]) };
    throws(() => net.loadStateDict(state), 'argument', /loadStateDict: .*missing: offset; unexpected: stray/);
    throws(
      () => net.loadStateDict({ ...state, offset: offset.unsqueeze(0) }, false),
      'shape',
      /offset is float32 \[1, 2\]/,
    );
    await holds(net.scale, [1, 1]);
    same(net.loadStateDict(state, { strict: false }), { missingKeys: ['offset'], unexpectedKeys: ['stray'] });
    state.scale.zero_();
    await holds(net.scale, [5, 6]);
  },

  async 'a module moves and converts, and an optimiser from before that fails'(device) {
    const net = new Net();
    net.twin = net.scale;
    const stale = new optim.SGD(net.parameters());
    await net.to('float16').toDevice('cpu');
    same(
      [net.twin === net.scale, net.scale.dtype, net.scale.requiresGrad, net.offset.device],
      [true, 'float16', true, 'cpu'],
    );
    throws(() => stale.step(), 'argument', /replaced/);
    await net.toDevice(device);
    same(net.forward(randn([3, 2], { dtype: 'float16' })).device, device);
  },

  async 'a quantised model is saved and loaded'() {
    manualSeed(1);
    const make = () => new nn.Sequential(new nn.Linear(40, 8), new nn.GELU(), new nn.Linear(8, 3));
    const [model, x] = [make(), randn([2, 40])];
    const exact = await model.forward(x).data();
    const convert = (model) => nn.quantize(model, { filter: (_, name) => name === '0' });
    await near(convert(model).forward(x), exact, 0.01);
    same([model[0].weight.dtype, model[2].weight.dtype, model.parameters().length], ['int32', 'float32', 3]);
    const copy = convert(make());
    copy.loadStateDict(await io.loadSafetensors(await io.saveSafetensors(model.stateDict())));
    await holds(copy.forward(x), await model.forward(x).toArray());
    throws(() => make().loadStateDict(model.stateDict()), 'shape', /0\.weight/);
  },

  async 'settings are fields, and wrong ones are named'() {
    const dropout = new nn.Dropout({ p: 1 });
    await holds(dropout.forward(ones([2])), [0, 0]);
    dropout.p = 0;
    await holds(dropout.forward(ones([2])), [1, 1]);
    const x = tensor([-1, 2]);
    noGrad(() => new nn.ReLU({ inplace: true }).forward(x));
    await holds(x, [0, 2]);
    throws(() => new nn.Conv2d(3, 4, 3, { strides: 2 }), 'argument', /^Conv2d: .*"strides"/);
    throws(() => Object.assign(new nn.Linear(1, 1), { weight: ones([1, 1]) }), 'argument', /nn\.Parameter/);
    throws(() => new nn.MaxPool2d(), 'argument', /kernelSize is missing/);
    throws(() => new nn.BatchNorm2d(2).forward(ones([4, 2])), 'shape', /4 dimensions/);
  },
};

export { cases as nn };
