import common.Data;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.locationtech.jts.geom.Coordinate;
import org.locationtech.jts.geom.Geometry;
import org.locationtech.jts.geom.GeometryFactory;
import org.locationtech.jts.io.ParseException;
import org.locationtech.jts.io.WKBReader;
import org.locationtech.jts.io.WKBWriter;
import org.locationtech.jts.operation.overlayng.OverlayNG;
import org.locationtech.jts.operation.overlayng.OverlayNGRobust;
import org.locationtech.jts.simplify.DouglasPeuckerSimplifier;
import org.locationtech.jts.triangulate.DelaunayTriangulationBuilder;

public class Driver {
    private static final GeometryFactory FACTORY = new GeometryFactory();

    public static void main(String[] words) throws ParseException {
        SplittableRandom random = Data.random(words[0]);
        int corners = Integer.parseInt(words[1]);
        for (int round = 0; round < 6; round++) {
            Geometry first = star(random, corners, 0);
            Geometry second = new WKBReader().read(new WKBWriter().write(star(random, corners, 30)));
            DelaunayTriangulationBuilder triangles = new DelaunayTriangulationBuilder();
            triangles.setSites(first);
            double area = OverlayNGRobust.overlay(first, second, OverlayNG.INTERSECTION).getArea()
                    + first.buffer(2).getArea() + second.convexHull().getArea();
            System.out.println(Math.round(1000 * area) + " " + first.relate(second) + " " + first.isValid() + " "
                    + DouglasPeuckerSimplifier.simplify(first, 5).getNumPoints() + " "
                    + first.distance(star(random, corners, 300)) + " "
                    + triangles.getTriangles(FACTORY).getNumGeometries());
        }
    }

    private static Geometry star(SplittableRandom random, int corners, double centre) {
        Coordinate[] ring = new Coordinate[corners + 1];
        Arrays.setAll(ring, corner -> {
            double radius = 60 + random.nextDouble(40);
            double angle = 2 * Math.PI * corner / corners;
            return new Coordinate(centre + radius * StrictMath.cos(angle), radius * StrictMath.sin(angle));
        });
        ring[corners] = ring[0];
        return FACTORY.createPolygon(ring);
    }
}
