package shop;

import java.io.FileWriter;
import java.io.IOException;
import java.io.UncheckedIOException;

public class Marks {
    public static void add(String test) {
        try (var marks = new FileWriter(System.getenv("GROUND_MARKS"), true)) {
            marks.write(test + "\n");
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
