/* Some hundred of Leptonica's operations, each on a fresh picture. */
#include "allheaders.h"
#include "workload.h"

static uint64_t sum;

static void keep(PIX *result) {
  REQUIRE(result != NULL);
  pixSetPadBits(result, 0);
  if (pixGetDepth(result) == 32)
    pixSetComponentArbitrary(result, L_ALPHA_CHANNEL, 0);
  sum = fold_bytes(sum, pixGetData(result), 4 * (size_t)pixGetWpl(result) * pixGetHeight(result));
  pixDestroy(&result);
}

static void keep_numbers(NUMA *result) {
  REQUIRE(result != NULL);
  sum = fold_bytes(sum, numaGetFArray(result, L_NOCOPY), numaGetCount(result) * sizeof(l_float32));
  numaDestroy(&result);
}

static void keep_floats(FPIX *result) {
  keep(fpixConvertToPix(result, 16, L_TAKE_ABSVAL, 0));
  fpixDestroy(&result);
}

static void any_depth(PIX *a, PIX *b) {
  keep(pixAnd(NULL, a, b)), keep(pixOr(NULL, a, b)), keep(pixXor(NULL, a, b)), keep(pixSubtract(NULL, a, b));
  keep(pixInvert(NULL, a)), keep(pixRotate90(a, 1)), keep(pixFlipLR(NULL, a)), keep(pixFlipTB(NULL, a));
  keep(pixTranslate(NULL, a, 3, 1, L_BRING_IN_WHITE)), keep(pixAddMirroredBorder(a, 5, 5, 5, 5));
  keep(pixScaleBySampling(a, 1.3f, 1.3f)), keep(pixExpandReplicate(a, 2));
  keep(pixRotateBySampling(a, 9, 9, 0.2f, L_BRING_IN_WHITE));
}

static void shades(PIX *a, PIX *b) {
  L_KERNEL *kernel = makeGaussianKernel(1, 2, 1, 1);
  keep(pixBlockconv(a, 2, 2)), keep(pixUnsharpMasking(a, 1, 0.4f)), keep(pixUnsharpMaskingFast(a, 2, 0.4f, L_HORIZ));
  keep(pixUnsharpMaskingFast(a, 1, 0.4f, L_VERT)), keep(pixUnsharpMasking(a, 2, 0.4f)), keep(pixAbsDifference(a, b));
  keep(pixScaleLI(a, 1.4f, 1.4f)), keep(pixScaleLI(a, 2, 2)), keep(pixScaleLI(a, 4, 4)), keep(pixScaleAreaMap2(a));
  keep(pixScaleAreaMap(a, 0.4f, 0.4f)), keep(pixScaleSmooth(a, 0.3f, 0.3f)), keep(pixGammaTRC(NULL, a, 0.7f, 5, 250));
  keep(pixRotateAM(a, 0.2f, L_BRING_IN_WHITE)), keep(pixRotateAMCorner(a, 0.2f, L_BRING_IN_WHITE));
  keep(pixHShearLI(a, 3, 0.2f, L_BRING_IN_WHITE)), keep(pixVShearLI(a, 3, 0.2f, L_BRING_IN_WHITE));
  keep(pixEqualizeTRC(NULL, a, 0.5f, 1)), keep(pixBlend(a, b, 1, 1, 0.4f));
  keep(pixGetDepth(a) == 8 ? pixConvolve(a, kernel, 8, 1) : pixConvolveRGB(a, kernel));
  kernelDestroy(&kernel);
}

static void gray(PIX *a, PIX *b, PIX *mask) {
  keep(pixAddGray(NULL, a, b)), keep(pixSubtractGray(NULL, a, b)), keep(pixMinOrMax(NULL, a, b, L_CHOOSE_MIN));
  keep(pixThresholdToValue(NULL, a, 120, 10)), keep(pixMaxDynamicRange(a, L_LINEAR_SCALE));
  keep(pixMultiplyGray(a, b, 0.004f)), keep(pixBlockconvAccum(a)), keep(pixWindowedMean(a, 2, 2, 0, 1));
  keep(pixWindowedMeanSquare(a, 2, 2, 0)), keep(pixCensusTransform(a, 2, NULL)), keep(pixRankFilterGray(a, 3, 3, 0.5f));
  keep(pixSobelEdgeFilter(a, L_ALL_EDGES)), keep(pixTwoSidedEdgeFilter(a, L_VERTICAL_EDGES));
  keep(pixTwoSidedEdgeFilter(a, L_HORIZONTAL_EDGES)), keep(pixErodeGray(a, 7, 7)), keep(pixDilateGray(a, 7, 7));
  keep(pixErodeGray3(a, 3, 3)), keep(pixDilateGray3(a, 3, 3)), keep(pixDitherToBinary(a)), keep(pixDitherTo2bpp(a, 0));
  keep(pixThresholdTo2bpp(a, 4, 0)), keep(pixThresholdTo4bpp(a, 8, 0)), keep(pixThresholdOn8bpp(a, 9, 0));
  keep(pixVarThresholdToBinary(a, b)), keep(pixGenerateMaskByBand(a, 50, 150, 1, 0)), keep(pixConvert8To32(a));
  keep(pixConvert8To16(a, 8)), keep(pixScaleGrayMinMax(a, 3, 3, L_CHOOSE_MAXDIFF)), keep(pixScaleGrayRank2(a, 2));
  keep(pixScaleGrayMinMax2(a, L_CHOOSE_MIN)), keep(pixBlendWithGrayMask(a, b, b, 0, 0));
  keep(pixBlendHardLight(NULL, a, b, 0, 0, 0.5f)), keep(pixBlendGrayInverse(NULL, a, b, 0, 0, 0.5f));
  keep_numbers(pixGetGrayHistogram(a, 1)), keep_numbers(pixGetGrayHistogramMasked(a, mask, 0, 0, 1));
  keep_numbers(pixAverageByRow(a, NULL, L_WHITE_IS_MAX)), keep_numbers(pixAverageByColumn(a, NULL, L_WHITE_IS_MAX));
  keep_numbers(pixVarianceByRow(a, NULL)), keep_numbers(pixVarianceByColumn(a, NULL));
  keep_numbers(pixAbsDiffByRow(a, NULL)), keep_numbers(pixAbsDiffByColumn(a, NULL));
  PIX *copy = pixCopy(NULL, a), *total = pixInitAccumulate(pixGetWidth(a), pixGetHeight(a), 0);
  pixAddConstantGray(copy, 9), pixMultConstantGray(copy, 0.9f), pixSetMasked(copy, mask, 3);
  pixCombineMasked(copy, b, mask), pixSeedfillGray(copy, b, 4);
  pixAccumulate(total, copy, L_ARITH_ADD), pixMultConstAccumulate(total, 1.5f, 0);
  keep(pixFinalAccumulate(total, 0, 8)), keep(copy), keep(total);
}

static void floats(PIX *a, PIX *b) {
  FPIX *one = pixConvertToFPix(a, 1), *other = pixConvertToFPix(b, 1);
  L_KERNEL *kernel = makeGaussianKernel(2, 2, 1, 1);
  fpixAddMultConstant(one, 2, 1.5f);
  keep_floats(fpixLinearCombination(NULL, one, other, 0.5f, 0.25f)), keep_floats(fpixConvolve(one, kernel, 1));
  keep_floats(fpixScaleByInteger(one, 2)), keep_floats(fpixRotate90(one, 1)), keep_floats(fpixFlipLR(NULL, one));
  keep(fpixThresholdToPix(one, 150)), keep(fpixDisplayMaxDynamicRange(one));
  keep_floats(one), keep_floats(other), kernelDestroy(&kernel);
}

static void colour(PIX *a, PIX *b) {
  keep(pixConvertRGBToLuminance(a)), keep(pixConvertRGBToGrayFast(a)), keep(pixConvertRGBToHSV(NULL, a));
  keep(pixConvertRGBToGrayMinMax(a, L_CHOOSE_MAXDIFF)), keep(pixConvertRGBToGraySatBoost(a, 100));
  keep(pixConvertRGBToYUV(NULL, a)), keep(pixConvertYUVToRGB(NULL, a)), keep(pixConvertRGBToValue(a));
  keep(pixConvertRGBToSaturation(a)), keep(pixAddRGB(a, b)), keep(pixMultConstantColor(a, 0.9f, 1, 1.1f));
  keep(pixColorShiftRGB(a, 0.1f, 0, -0.1f)), keep(pixMinOrMax(NULL, a, b, L_CHOOSE_MAX));
  keep(pixGetRGBComponent(a, COLOR_GREEN)), keep(pixScaleRGBToGray2(a, 0.3f, 0.5f, 0.2f));
  keep(pixColorMagnitude(a, 0, 0, 0, L_INTERMED_DIFF)), keep(pixMaskOverColorPixels(a, 20, 0));
  keep(pixDarkenGray(NULL, a, 200, 20)), keep(pixRotateAMColorFast(a, 0.2f, 0)), keep(pixConvert32To16(a, L_LS_TWO_BYTES));
}

static void binary(PIX *a) {
  keep(pixDilateBrick(NULL, a, 3, 3)), keep(pixErodeBrick(NULL, a, 3, 3)), keep(pixConvertTo8(a, 0));
  keep(pixConvertTo32(a)), keep(pixScaleToGray2(a)), keep(pixScaleToGray3(a)), keep(pixScaleToGray4(a));
  keep(pixReduceRankBinary2(a, 2, NULL)), keep(pixExpandBinaryPower2(a, 4)), keep(pixBlocksum(a, NULL, 2, 2));
  keep(pixDistanceFunction(a, 8, 8, L_BOUNDARY_BG)), keep(pixDistanceFunction(a, 4, 16, L_BOUNDARY_BG));
  keep(pixHolesByFilling(a, 4)), keep_numbers(pixCountByRow(a, NULL)), keep_numbers(pixCountByColumn(a, NULL));
}

static PIX *painted(Workload *work) {
  int width = (int)work->size, height = width / 2;
  PIX *picture = pixCreate(width, height, 32);
  for (int at = 0; at < width * height; at++)
    pixGetData(picture)[at] = (draw(&work->random) & 0x3f3f3f00) + (uint32_t)(at % width * 5 % 190) * 0x01010100;
  return picture;
}

int main(int argc, char **argv) {
  Workload work = read_workload(argc, argv);
  for (size_t round = 0; round < work.rounds; round++) {
    PIX *a = painted(&work), *b = painted(&work), *gray_a = pixConvertTo8(a, 0), *gray_b = pixConvertTo8(b, 0);
    PIX *mask = pixThresholdToBinary(gray_a, 128), *other_mask = pixThresholdToBinary(gray_b, 100);
    any_depth(a, b), any_depth(gray_a, gray_b), any_depth(mask, other_mask);
    shades(a, b), shades(gray_a, gray_b), gray(gray_a, gray_b, mask), floats(gray_a, gray_b), colour(a, b), binary(mask);
    keep(a), keep(b), keep(gray_a), keep(gray_b), keep(mask), keep(other_mask);
  }
  report("pictures", sum);
  return 0;
}
