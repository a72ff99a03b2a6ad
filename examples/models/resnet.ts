// ResNet-18, with the names of torchvision and timm.

import { dispose, io, nn, scope, type Tensor, tensor } from 'tenrec';

const F = nn.functional;

export const RESNET = 'timm/resnet18.a1_in1k';
/** The side of the images that it was trained on. */
export const SIDE = 224;

class BasicBlock extends nn.Module {
  conv1: nn.Conv2d;
  bn1: nn.BatchNorm2d;
  conv2: nn.Conv2d;
  bn2: nn.BatchNorm2d;
  downsample: nn.Sequential | null = null;

  constructor(inputs: number, outputs: number, stride: number) {
    super();
    this.conv1 = new nn.Conv2d(inputs, outputs, 3, { stride, padding: 1, bias: false });
    this.bn1 = new nn.BatchNorm2d(outputs);
    this.conv2 = new nn.Conv2d(outputs, outputs, 3, { padding: 1, bias: false });
    this.bn2 = new nn.BatchNorm2d(outputs);
    if (stride > 1)
      this.downsample = new nn.Sequential(
        new nn.Conv2d(inputs, outputs, 1, { stride, bias: false }),
        new nn.BatchNorm2d(outputs),
      );
  }

  forward(x: Tensor): Tensor {
    const hidden = this.bn1.forward(this.conv1.forward(x)).relu();
    return this.bn2
      .forward(this.conv2.forward(hidden))
      .add(this.downsample?.forward(x) ?? x)
      .relu();
  }
}

const stage = (inputs: number, outputs: number) =>
  new nn.Sequential(new BasicBlock(inputs, outputs, outputs / inputs), new BasicBlock(outputs, outputs, 1));

export class ResNet18 extends nn.Module {
  conv1 = new nn.Conv2d(3, 64, 7, { stride: 2, padding: 3, bias: false });
  bn1 = new nn.BatchNorm2d(64);
  layer1 = stage(64, 64);
  layer2 = stage(64, 128);
  layer3 = stage(128, 256);
  layer4 = stage(256, 512);
  fc = new nn.Linear(512, 1000);

  /** The model with its published weights, ready for inference. */
  static async load(source: io.Source): Promise<ResNet18> {
    const [model, weights] = [new ResNet18(), await io.loadSafetensors(source)];
    model.loadStateDict(weights);
    dispose(weights);
    return model.eval().requiresGrad_(false);
  }

  /** The logits of ImageNet's classes, for images of shape `[batch, 3, height, width]`. */
  forward(images: Tensor): Tensor {
    return scope(() => {
      let x = F.maxPool2d(this.bn1.forward(this.conv1.forward(images)).relu(), 3, 2, 1) as Tensor;
      for (const layer of [this.layer1, this.layer2, this.layer3, this.layer4]) x = layer.forward(x);
      return this.fc.forward(F.adaptiveAvgPool2d(x, 1).flatten(1));
    });
  }
}

/** A batch of one, from bytes of shape `[height, width, 3]`. */
export function preprocess(pixels: Tensor): Tensor {
  return scope(() => {
    const standard = pixels
      .div(255)
      .sub(tensor([0.485, 0.456, 0.406]))
      .div(tensor([0.229, 0.224, 0.225]));
    return standard.permute([2, 0, 1]).unsqueeze(0);
  });
}
