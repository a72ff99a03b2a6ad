import sampleUrl from './coffee.jpg';

export async function fetchSample(): Promise<File> {
  const response = await fetch(sampleUrl);
  if (!response.ok) throw new Error(`the server answered ${response.status} for the sample picture`);
  return new File([await response.blob()], 'coffee.jpg');
}

/** A picture's pixels on white, shrunk if need be so that no side is longer than `side`. */
export async function decode(file: Blob, side: number): Promise<ImageData> {
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error('it is not a picture that this browser can read. Try a JPEG, PNG or WebP file.');
  });
  const scale = Math.min(1, side / Math.max(bitmap.width, bitmap.height));
  const shrunk = (length: number) => Math.max(1, Math.round(length * scale));
  const [width, height] = [shrunk(bitmap.width), shrunk(bitmap.height)];
  const context = new OffscreenCanvas(width, height).getContext('2d', {
    willReadFrequently: true,
  }) as OffscreenCanvasRenderingContext2D;
  Object.assign(context, { fillStyle: 'white', imageSmoothingQuality: 'high' });
  context.fillRect(0, 0, width, height);
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return context.getImageData(0, 0, width, height);
}
