// Intersects, unites and offsets layers of polygons, as a slicer or a map renderer does.
#include <cmath>

#include "clipper.hpp"
#include "workload.h"

using namespace ClipperLib;

static Paths layer(Random *random, size_t count) {
  Paths polygons(count);
  for (Path &polygon : polygons) {
    double x = 50000 * uniform(random), y = 50000 * uniform(random);
    size_t corners = 4 + skewed(random, 80);
    for (size_t corner = 0; corner < corners; corner++) {
      double angle = 2 * M_PI * corner / corners, radius = 6000 + 2000 * uniform(random);
      polygon.emplace_back(std::llround(x + radius * std::cos(angle)), std::llround(y + radius * std::sin(angle)));
    }
  }
  return polygons;
}

int main(int argc, char **argv) {
  static const ClipType operations[] = {ctIntersection, ctUnion, ctDifference, ctXor};
  Workload work = read_workload(argc, argv);
  uint64_t sum = 0;
  for (size_t round = 0; round < work.rounds; round++) {
    Paths clipped, grown;
    Clipper clipper;
    clipper.AddPaths(layer(&work.random, work.size), ptSubject, true);
    clipper.AddPaths(layer(&work.random, work.size), ptClip, true);
    REQUIRE(clipper.Execute(operations[round % COUNT(operations)], clipped, pftNonZero, pftNonZero));
    CleanPolygons(clipped);
    ClipperOffset offset(2.0, 20.0);
    offset.AddPaths(clipped, round % 3 ? jtMiter : jtRound, etClosedPolygon);
    offset.Execute(grown, 300);
    for (const Path &polygon : grown)
      sum = fold(sum, std::llround(Area(polygon)) + PointInPolygon(IntPoint(0, 0), polygon));
  }
  report("areas", sum);
  return 0;
}
