// Prints a line for each TIFF, as ImageJ opens it: the unit, the edges of a voxel, and the calibrated values.

import ij.ImagePlus;
import ij.io.Opener;
import ij.measure.Calibration;

class ImageJReader {
  public static void main(String[] files) {
    for (String file : files) {
      ImagePlus image = new Opener().openImage(file);
      Calibration scale = image.getCalibration();
      StringBuilder line = new StringBuilder(scale.getUnit().replace('\u00B5', 'u'));
      line.append(" " + scale.pixelWidth + " " + scale.pixelHeight + " " + scale.pixelDepth);
      for (int z = 0; z < image.getStackSize(); z++) {
        for (int y = 0; y < image.getHeight(); y++) {
          for (int x = 0; x < image.getWidth(); x++) line.append(" " + scale.getCValue(image.getStack().getVoxel(x, y, z)));
        }
      }
      System.out.println(line);
    }
  }
}
