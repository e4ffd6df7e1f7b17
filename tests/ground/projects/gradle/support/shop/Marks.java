package shop;

import java.io.FileWriter;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

public class Marks implements BeforeEachCallback {
    @Override
    public void beforeEach(ExtensionContext test) throws IOException {
        var folder = Path.of("").toAbsolutePath().getFileName();
        var type = test.getRequiredTestClass().getName().replace("shop.", "");
        try (var marks = new FileWriter(System.getenv("GROUND_MARKS"), true)) {
            marks.write(folder + " " + type + "." + test.getRequiredTestMethod().getName() + "\n");
        }
    }
}
