import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.TreeMap;

/** Counts the words of a file. */
class Words {
	public static void main(String[] args) throws Exception {
		for (int round = 0; round < 4; round++) {
			var counts = new HashMap<String, Integer>();

			for (String line : Files.readAllLines(Path.of(args[0])))
				for (String word : line.split(" "))
					counts.merge(word, 1, Integer::sum);
			System.out.println(new TreeMap<>(counts));
		}
	}
}
